package credentials

import (
	"bytes"
	"slices"
)

// HoldsKey reports whether content holds a master key with one of the fingerprints.
func HoldsKey(content []byte, fingerprints []string) bool {
	return (&KeyDetector{Fingerprints: fingerprints}).holdsKey(content)
}

// KeyDetector finds master keys in what is written to it. It knows them by fingerprint,
// so it also finds a key that is locked in a keychain or belongs to another machine.
type KeyDetector struct {
	Fingerprints []string
	Found        bool
	tail         []byte // the end of the previous write, where a key may have begun
}

// Write implements io.Writer, and never fails.
func (d *KeyDetector) Write(p []byte) (int, error) {
	const reach = keyLength - 1
	seam := slices.Concat(d.tail, p[:min(len(p), reach)])
	d.Found = d.Found || d.holdsKey(seam) || d.holdsKey(p)
	last := p
	if len(p) < reach {
		last = seam
	}
	d.tail = append(d.tail[:0], last[max(0, len(last)-reach):]...)
	return len(p), nil
}

// holdsKey looks only before each equals sign, which is how every key ends.
func (d *KeyDetector) holdsKey(text []byte) bool {
	for end := keyLength - 1; end < len(text); end++ {
		next := bytes.IndexByte(text[end:], '=')
		if next < 0 {
			break
		}
		end += next
		candidate := text[end+1-keyLength : end+1]
		if !slices.ContainsFunc(candidate[:keyLength-1], notBase64) && slices.Contains(d.Fingerprints, fingerprint(candidate)) {
			return true
		}
	}
	return false
}

func notBase64(c byte) bool {
	return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '-' && c != '_'
}
