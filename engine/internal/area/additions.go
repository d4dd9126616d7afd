package area

import (
	"bytes"
	"slices"
)

// mergeAppends keeps what both sides added to the end of base, the older first.
func mergeAppends(base, older, newer []byte) ([]byte, bool) {
	if len(base) == 0 || !bytes.HasPrefix(older, base) || !bytes.HasPrefix(newer, base) {
		return nil, false
	}
	return withAdditions(slices.Clone(base), older[len(base):], newer[len(base):]), true
}

// withAdditions appends two additions to text; only the longer, if it begins with the other.
func withAdditions(text, older, newer []byte) []byte {
	switch {
	case bytes.HasPrefix(newer, older):
		return append(text, newer...)
	case bytes.HasPrefix(older, newer):
		return append(text, older...)
	}
	// Two additions must not run together into one line.
	if text = append(text, older...); !bytes.HasSuffix(older, []byte("\n")) && newer[0] != '\n' && newer[0] != '\r' {
		if bytes.Contains(text, []byte("\r\n")) {
			text = append(text, '\r')
		}
		text = append(text, '\n')
	}
	return append(text, newer...)
}

// mergeInsertions keeps the lines that both sides added anywhere, if neither changed a line of base.
func mergeInsertions(base, older, newer []byte) (merged []byte, ok bool) {
	for line := range bytes.Lines(base) {
		var first, second []byte
		if first, older, ok = cutAtLine(older, line); !ok {
			return nil, false
		}
		if second, newer, ok = cutAtLine(newer, line); !ok {
			return nil, false
		}
		merged = append(withAdditions(merged, first, second), line...)
	}
	return withAdditions(merged, older, newer), ok
}

func cutAtLine(text, wanted []byte) (before, after []byte, found bool) {
	offset := 0
	for line := range bytes.Lines(text) {
		if bytes.Equal(line, wanted) {
			return text[:offset], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return nil, nil, false
}
