package agents

import (
	"regexp"
	"strings"

	"github.com/coffer-sync/coffer/internal/lazy"
)

// What may stand between two tokens.
var (
	jsonGap = lazy.Regexp(`^(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*`)
	tomlGap = lazy.Regexp(`^(?:\s|#[^\n]*)*`)
)

const (
	blanks     = " \t"
	whitespace = " \t\r\n"
)

// span is a range of bytes.
type span struct{ start, end int }

func splice(text string, start, end int, with string) string { return text[:start] + with + text[end:] }

func skip(gap *regexp.Regexp, text string, at int) int { return at + len(gap.FindString(text[at:])) }

func skipBlanks(text string, at int) int { return len(text) - len(strings.TrimLeft(text[at:], blanks)) }

// lineEnd returns what ends a line in text.
func lineEnd(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// endLine finishes the last line of text.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + lineEnd(text)
}

func trimLineEnd(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func nextLine(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	return len(text)
}

// indentAt returns the indentation of the line that holds an offset.
func indentAt(text string, at int) string {
	start := lineStart(text, at)
	return text[start:skipBlanks(text, start)]
}

func startsLine(text string, at int) bool { return skipBlanks(text, lineStart(text, at)) == at }

func endsLine(text string, at int) bool {
	return strings.Trim(text[at:nextLine(text, at)], whitespace) == ""
}
