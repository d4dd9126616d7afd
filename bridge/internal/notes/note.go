package notes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/bridge/internal/jstext"
	"github.com/coffer-sync/coffer/bridge/internal/web"
)

// Lengths are in UTF-16 code units.
const (
	maxSummary     = 500
	maxTags        = 30
	maxTag         = 64
	maxBodyBytes   = 128 << 10
	maxSafeInteger = 1<<53 - 1
)

var noteTypes = []string{"user", "feedback", "project", "reference"}

// note holds its texts as package jstext does.
type note struct {
	id, summary, body string
	tags              []string
	kind              string // the optional type
	createdAt         int64
	updatedAt         *int64
}

func (n note) hash() string {
	text := fmt.Appendf(nil, "[%s,%s,%s,%s,%d", jstext.Quote(n.id), jstext.Quote(n.summary), jstext.Quote(n.body), n.encodeTags(), n.createdAt)
	if n.kind != "" {
		text = append(text, ","+jstext.Quote(n.kind)...)
	}
	sum := sha256.Sum256(append(text, ']'))
	return hex.EncodeToString(sum[:])
}

func (n note) encode() []byte {
	text := fmt.Appendf(nil, `{"id":%s,"summary":%s,"body":%s,"tags":%s,"createdAt":%d`,
		jstext.Quote(n.id), jstext.Quote(n.summary), jstext.Quote(n.body), n.encodeTags(), n.createdAt)
	if n.kind != "" {
		text = append(text, `,"type":`+jstext.Quote(n.kind)...)
	}
	if n.updatedAt != nil {
		text = fmt.Appendf(text, `,"updatedAt":%d`, *n.updatedAt)
	}
	return append(text, '}')
}

func (n note) encodeTags() string { return list(n.tags, jstext.Quote, ",") }

func list(items []string, quote func(string) string, separator string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, separator) + "]"
}

func parseNote(value web.Value) (n note, err error) {
	fields, unknown := value.Fields("id", "summary", "body", "tags", "type", "createdAt", "updatedAt")
	if unknown {
		return n, unknownField("a note")
	}
	var hasBody, hasTags, hasCreation bool
	n.id, _ = fields["id"].Text()
	n.summary, _ = fields["summary"].Text()
	n.kind, _ = fields["type"].Text()
	n.body, hasBody = fields["body"].Text()
	n.tags, hasTags = parseTags(fields["tags"])
	n.createdAt, hasCreation = parseTime(fields["createdAt"])
	if at, ok := parseTime(fields["updatedAt"]); ok {
		n.updatedAt = &at
	}
	switch {
	case !accounts.ValidName(n.id):
		err = refuse("invalid_note", "a note needs an id")
	case !isSummary(n.summary):
		err = refuse("invalid_note", "the summary of %s must be one trimmed line of 1 to %d characters", n.id, maxSummary)
	case !hasBody || jstext.Trim(n.body) != n.body || len(n.body) > maxBodyBytes:
		err = refuse("invalid_note", "the body of %s must be trimmed text of at most %d bytes", n.id, maxBodyBytes)
	case !hasTags:
		err = refuse("invalid_note", "the tags of %s must be at most %d, each of 1 to %d characters and no spaces or commas", n.id, maxTags, maxTag)
	case fields["type"].Exists() && !slices.Contains(noteTypes, n.kind):
		err = refuse("invalid_note", "the type of %s must be one of %s", n.id, strings.Join(noteTypes, ", "))
	case !hasCreation || fields["updatedAt"].Exists() && n.updatedAt == nil:
		err = refuse("invalid_note", "the times of %s must be whole numbers, and not negative", n.id)
	}
	return n, err
}

func isSummary(text string) bool {
	return text != "" && jstext.Trim(text) == text && !strings.ContainsAny(text, "\r\n") && jstext.Length(text) <= maxSummary
}

func separatesTags(r rune) bool { return r == ',' || jstext.IsSpace(r) }

func parseTags(value web.Value) (tags []string, ok bool) {
	items, ok := value.List(maxTags)
	for _, item := range items {
		tag, _ := item.Text()
		ok = ok && tag != "" && jstext.Length(tag) <= maxTag && !strings.ContainsFunc(tag, separatesTags)
		tags = append(tags, tag)
	}
	return tags, ok && len(tags) <= maxTags
}

func parseTime(value web.Value) (int64, bool) {
	number, ok := value.Number()
	return int64(number), ok && isTime(number)
}

func isTime(number float64) bool {
	return number >= 0 && number <= maxSafeInteger && number == math.Trunc(number)
}
