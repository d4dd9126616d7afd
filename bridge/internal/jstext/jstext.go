// Package jstext treats text as JavaScript does. A JavaScript string may hold half of a surrogate
// pair, which encoding/json would replace; here it is kept, as the three bytes that WTF-8 gives it.
package jstext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// The characters that JSON escapes with a letter, and those letters.
const (
	escapable = "\"\\\b\f\n\r\t/"
	letters   = `"\bfnrt/`
)

// next is utf8.DecodeRuneInString, but for surrogates.
func next(text string) (r rune, size int) {
	if len(text) >= 3 && text[0] == 0xed && text[1] >= 0xa0 {
		return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(text)
}

// Length counts UTF-16 code units.
func Length(text string) (units int) {
	for text != "" {
		r, size := next(text)
		units, text = units+max(1, utf16.RuneLen(r)), text[size:]
	}
	return units
}

// Truncate returns as many whole characters as fit in a length.
func Truncate(text string, length int) string {
	for end := 0; end < len(text); {
		r, size := next(text[end:])
		if length -= max(1, utf16.RuneLen(r)); length < 0 {
			return text[:end]
		}
		end += size
	}
	return text
}

// IsSpace reports whether trim removes r, and \s matches it.
func IsSpace(r rune) bool { return r == 0xfeff || r != 0x85 && unicode.IsSpace(r) }

// Trim is String.prototype.trim.
func Trim(text string) string { return strings.TrimFunc(text, IsSpace) }

// Quote is JSON.stringify for a string.
func Quote(text string) string { return `"` + Escape(text, "") + `"` }

// Unquote is JSON.parse for a valid JSON string.
func Unquote(quoted string) string { return Unescape(quoted[1 : len(quoted)-1]) }

// Escape escapes what JSON.stringify does, apart from the characters in spare.
func Escape(text, spare string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		r, size := next(text)
		switch special := r < ' ' || r == '"' || r == '\\' || utf16.IsSurrogate(r); {
		case !special || strings.ContainsRune(spare, r):
			out.WriteString(text[:size])
		case strings.ContainsRune(escapable, r):
			out.Write([]byte{'\\', letters[strings.IndexRune(escapable, r)]})
		default:
			const hex = "0123456789abcdef"
			out.Write([]byte{'\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15]})
		}
		text = text[size:]
	}
	return out.String()
}

// Unescape undoes Escape. A backslash that begins no escape of JSON's stands for itself.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for text != "" {
		size := 1
		if unit, ok := leadingUnit(text); ok {
			size = unitLength
			if low, ok := leadingUnit(text[size:]); ok && utf16.DecodeRune(unit, low) != utf8.RuneError {
				unit, size = utf16.DecodeRune(unit, low), 2*unitLength
			}
			out = appendRune(out, unit)
		} else if text[0] == '\\' && len(text) > 1 && strings.IndexByte(letters, text[1]) >= 0 {
			out, size = append(out, escapable[strings.IndexByte(letters, text[1])]), 2
		} else {
			out = append(out, text[0])
		}
		text = text[size:]
	}
	return string(out)
}

const unitLength = len(`\u0000`)

func leadingUnit(text string) (rune, bool) {
	if len(text) < unitLength || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:unitLength], 16, 16)
	return rune(unit), err == nil
}

func appendRune(out []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(out, 0xed, 0x80|byte(r>>6&0x3f), 0x80|byte(r&0x3f))
	}
	return utf8.AppendRune(out, r)
}
