package agents

import (
	"regexp"
	"strings"
)

// braces is a JSON object or an inline TOML table. Removing the member that was
// just added gives back the same text.
type braces struct {
	text    string
	gap     *regexp.Regexp
	open    int
	members []span
}

// comma returns the offset of the comma after a member, if it has one.
func (b braces) comma(member int) (int, bool) {
	at := skip(b.gap, b.text, b.members[member].end)
	return at, b.text[at] == ','
}

func (b braces) closing() int {
	if len(b.members) == 0 {
		return skip(b.gap, b.text, b.open+1)
	}
	at, trailing := b.comma(len(b.members) - 1)
	if trailing {
		return skip(b.gap, b.text, at+1)
	}
	return at
}

// tail is the whitespace between the last member or comment and the closing brace.
func (b braces) tail() span {
	end := b.closing()
	return span{len(strings.TrimRight(b.text[:end], whitespace)), end}
}

func (b braces) multiline() bool {
	tail := b.tail()
	return strings.Contains(b.text[tail.start:tail.end], "\n")
}

func (b braces) bare() bool { return b.text[b.open+1] == '}' }

// indent returns the indentation for a new member.
func (b braces) indent(step string) string {
	if n := len(b.members); n > 0 && startsLine(b.text, b.members[n-1].start) {
		return indentAt(b.text, b.members[n-1].start)
	}
	return indentAt(b.text, b.open) + step
}

// addInline adds a member on the line of the closing brace.
func (b braces) addInline(space, member string) string {
	if len(b.members) > 0 {
		member = space + member
	}
	return b.add(b.tail().start, member)
}

// addLine adds a member on a line of its own. The braces must be multiline or bare.
func (b braces) addLine(indent, member string) string {
	eol, tail := lineEnd(b.text), b.tail()
	member = eol + indent + member
	if b.bare() {
		return b.add(tail.start, member+eol+indentAt(b.text, b.open))
	}
	if tail.start == b.open+1 {
		// The spare line is how remove tells these braces from bare ones.
		return b.add(tail.start, member+eol)
	}
	return b.add(len(trimLineEnd(b.text[:nextLine(b.text, tail.start)])), member)
}

func (b braces) add(at int, member string) string {
	last := len(b.members) - 1
	if last < 0 {
		return splice(b.text, at, at, member)
	}
	if _, trailing := b.comma(last); trailing {
		return splice(b.text, at, at, member+",")
	}
	end := b.members[last].end
	return splice(b.text, end, at, ","+b.text[end:at]+member)
}

// remove takes out a member and one comma. Comments around it stay.
func (b braces) remove(member int) string {
	text, cut := b.text, b.members[member]
	comma, followed := b.comma(member)
	if followed {
		text = splice(text, comma, comma+1, "")
	}
	cut = b.withSpace(text, cut, member == 0, followed)
	text = splice(text, cut.start, cut.end, "")
	if !followed && member > 0 {
		comma, _ = b.comma(member - 1)
		text = splice(text, comma, comma+1, "")
	}
	return text
}

// withSpace widens a member's span by the whitespace that is there only for its sake.
func (b braces) withSpace(text string, cut span, first, followed bool) span {
	ownLine := startsLine(text, cut.start)
	switch {
	case ownLine && endsLine(text, cut.end):
		cut.start = len(trimLineEnd(text[:lineStart(text, cut.start)]))
		if len(b.members) == 1 && cut.start == b.open+1 {
			cut.end = pastLoneMember(text, cut.end)
		}
	case ownLine || first && followed:
		cut.end = skipBlanks(text, cut.end)
	case !first:
		cut.start = len(strings.TrimRight(text[:cut.start], blanks))
	}
	return cut
}

// pastLoneMember skips what addLine puts after the first member: the closing
// brace's line break and indentation, or the spare line.
func pastLoneMember(text string, end int) int {
	next := nextLine(text, end)
	if brace := skipBlanks(text, next); text[brace] == '}' {
		return brace
	}
	if strings.HasPrefix(strings.TrimLeft(text[next:], whitespace), "}") {
		return next
	}
	return end
}
