// Package leak looks for credentials in content that is about to leave a machine, or has just reached a server.
// A false alarm keeps a note from syncing, so whatever reads as a placeholder, a name or code passes.
package leak

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

// Scanner names this scan in a verification record.
const Scanner = "coffer-scan@1"

// Finding says what was found and where. It never holds the matched text.
type Finding struct {
	Detector string // in a person's words, such as "a private key"
	Line     int    // from 1
}

// Find returns a credential in content, which may be text or binary. It takes linear time.
func Find(content []byte) (Finding, bool) { return find(string(content)) }

func find(text string) (Finding, bool) {
	if finding, found := findIn(text); found {
		return finding, true
	}
	if seen := asSeen(text); seen != text {
		return findIn(seen)
	}
	return Finding{}, false
}

func findIn(text string) (Finding, bool) {
	detector, at := scan(text)
	if detector == "" {
		detector, at = scanBase64(text)
	}
	if detector == "" {
		return Finding{}, false
	}
	return Finding{detector, 1 + strings.Count(text[:at], "\n")}, true
}

// InObject is Find for the content of a bytes object, or for every string and member name of another.
// The line then counts within that string.
func InObject(o object.Object) (Finding, bool) {
	if verbatim, ok := o.Body.(*object.Bytes); ok {
		return Find(verbatim.Content)
	}
	for name, text := range stringsOf(o) {
		if !object.ID(text).Valid() {
			if finding, found := find(text); found {
				return finding, true
			}
		}
		// A member is an assignment too.
		if name != "" && len(text) <= maxValue {
			if detector, _ := scan(name + `: "` + text + `"`); detector != "" {
				return Finding{detector, 1}, true
			}
		}
	}
	return Finding{}, false
}

// LooksBinary reports whether a string of an object is a file in disguise, which no scan can vouch for.
// A bytes object may hold anything.
func LooksBinary(o object.Object) bool {
	for _, text := range stringsOf(o) {
		if isBinary(text) {
			return true
		}
	}
	return false
}

// signatures begin binary files, as they look after being read as Latin-1 or as lossy UTF-8.
var signatures = []string{
	"PK\x03\x04", "PK\x05\x06", "%PDF-", "GIF87a", "GIF89a", "\u0089PNG", "\ufffdPNG", "\u00ff\u00d8\u00ff", "\x7fELF",
	"\x1f\u008b", "\x1f\ufffd", "Rar!\x1a", "7z\u00bc\u00af", "\u00d0\u00cf\x11\u00e0", "SQLite format 3\x00",
}

func isBinary(text string) bool {
	start, controls := text[:min(len(text), 64<<10)], 0
	for _, c := range []byte(start) {
		if c < '\t' || '\r' < c && c < ' ' || c == 0x7f {
			controls++
		}
	}
	return controls*20 > len(start) || slices.ContainsFunc(signatures, func(signature string) bool { return strings.HasPrefix(text, signature) })
}

// stringsOf yields an object's member names and strings, each string with the name that it is the value of.
func stringsOf(o object.Object) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		switch o.Body.(type) {
		case *object.Bytes, *object.Page, *object.Snapshot, *object.Deletion:
			return // no text that a person chose
		}
		tokens, name := json.NewDecoder(bytes.NewReader(o.Canonical)), ""
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			text, isString := token.(string)
			if isString && !yield(name, text) {
				return
			}
			if name = ""; bytes.HasPrefix(o.Canonical[tokens.InputOffset():], []byte(":")) {
				name = text
			}
		}
	}
}
