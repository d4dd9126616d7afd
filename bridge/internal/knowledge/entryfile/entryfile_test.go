package entryfile

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

const sample = `---
kind: pitfall
data:
  retries: 3
grounds:
  - source: knowledge/a.md
    parser: markdown@1
    selector: h/Title
    quotation: |-
      two
      lines
  - entry: knowledge/x.entry.md
    quotation: "1.10"
---

Café closes early.
On Sundays too.
`

var sampleFile = File{
	object.Content{Kind: "pitfall", Statement: "Café closes early.\nOn Sundays too.", Data: []byte(`{"retries":3}`), Applicability: []byte("null")},
	[]Ground{{Source: "knowledge/a.md", Parser: "markdown@1", Selector: "h/Title", Quotation: "two\nlines"}, {Entry: "knowledge/x.entry.md", Quotation: "1.10"}},
}

func TestRenderIsReadable(t *testing.T) {
	if got, err := Render(sampleFile); err != nil || string(got) != sample {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": sample, "BOM and CRLF": "\ufeff" + changed("\n", "\r\n"), "CR": changed("\n", "\r"), "UTF-16": wide,
		"comments":         changed("kind: pitfall", "# note\n\nkind: pitfall # why"),
		"spaces after ---": changed("---\n", "--- \n"),
		"tight":            strings.TrimSuffix(changed("---\n\n", "---\n"), "\n"),
		"decomposed":       changed("é", "e\u0301"),
		"unquoted number":  changed(`"1.10"`, "1.10"),
		"default parser":   changed("    parser: markdown@1\n", ""),
		"flow and null":    changed("data:\n  retries: 3", "applicability:\ndata: {retries: 3.0}"),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, sampleFile) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestValuesAreReadAsTyped(t *testing.T) {
	got, err := Parse([]byte("---\nkind: case\napplicability: {on: 2026-07-10, zip: 012, 7: no, n: 1.50, t: true, e: \"e\\u0301\\r\"}\ngrounds:\n" +
		"- {source: a.JSON, selector: p, quotation: 012}\n- {source: a.go, selector: l/1, quotation: \"e\\u0301\\r\"}\n---\nx"))
	want := File{
		object.Content{Kind: "case", Statement: "x", Data: []byte("{}"), Applicability: []byte(`{"7":"no","e":"é\n","n":1.5,"on":"2026-07-10","t":true,"zip":"012"}`)},
		[]Ground{{Source: "a.JSON", Parser: "json@1", Selector: "p", Quotation: "012"}, {Source: "a.go", Parser: "text@1", Selector: "l/1", Quotation: "e\u0301\r"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheLineAndField(t *testing.T) {
	front := func(lines string) string { return "---\nkind: case\n" + lines + "\n---\nx\n" }
	ground := func(fields string) string { return front("grounds:\n- {" + fields + "}") }
	bomb := "data:\n  a0: &a0 [x, x]"
	for i := range 40 {
		bomb += fmt.Sprintf("\n  a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	for _, c := range [][2]string{
		{"Just text", "line 1: an entry begins"},
		{"---", "line 1: no second"},
		{"---\n---\nx", "line 2: kind: is required"},
		{"---\nkind: idea\n---\nx", "line 2: kind: must be one of"},
		{"---\nkind: case\n---\n\n", "line 4: statement: is empty"},
		{front("") + strings.Repeat("x", object.MaxStatementLength), "statement: is longer"},
		{front("") + strings.Repeat("x", maxFileBytes), "8 MiB"},
		{front("# \xe9"), "line 3: the text is not UTF-8"},
		{front("title: x"), "line 3: title: is not a key"},
		{front("kind: case"), "line 3: kind: is already given"},
		{front("data: a: b"), "line 3: mapping values"},
		{front("data: [1]"), "line 3: data: must be a mapping"},
		{front("data: {id: 12345678901234567891}"), "line 3: data: 12345678901234567891 has too many digits"},
		{front("data: {a: !!binary /w==}"), "line 3: data.a: !!binary"},
		{front("data: {é: 1, e\u0301: 2}"), "line 3: data:"},
		{front("data: {a: " + strings.Repeat("[", 62) + strings.Repeat("]", 62) + "}"), "nested"},
		{front("data: &a {a: *a}"), "nested"},
		{front(bomb), "expands"},
		{front("grounds:" + strings.Repeat("\n- {entry: a, quotation: q}", 101)), "grounds: there may be at most 100"},
		{ground("entry: a, quote: q"), "line 4: grounds[0].quote: is not a key"},
		{ground("entry: a, quotation: ''"), "line 4: grounds[0].quotation: is required"},
		{ground("entry: a, quotation: " + strings.Repeat("😀", maxQuotation/2+1)), "grounds[0].quotation: is longer"},
		{ground("entry: a, source: b, quotation: q"), "line 4: grounds[0]: must have exactly one"},
		{ground("entry: a, selector: l/1, quotation: q"), "only a source"},
		{ground("source: a, quotation: q"), "grounds[0].selector: is required"},
		{ground("source: a, parser: text, selector: l/1, quotation: q"), "grounds[0].parser: a parser is named"},
		{ground("reference: a, quotation: q"), "grounds[0].reference: a reference must"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.70q: got %.200v, want %s", c[0], err, c[1])
		}
	}
	if _, err := Render(File{Content: object.Content{Kind: "case"}}); err == nil {
		t.Error("an entry without a statement was rendered")
	}
}

type generator struct{ *rand.Rand }

var awkward = []string{
	"a", "word", " ", "  ", "\n", "\n", "\n\n", "\r", "\r\n", "\t", "---", "...", "\ufeff", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufffd", "\uffff", "é", "e\u0301", "中", "😀",
	"#", ": ", "- ", "? ", "'", `"`, `\`, "|", ">", "&", "*", "!", "%", "@", "{", "[", ",", "<<", "~", "null", "true", "no", "012", "1.10", "1e3", "0x1F", ".inf", "2026-07-10", strings.Repeat("long ", 30),
}

func (g generator) text(least int) (text string) {
	for range least + g.IntN(5) {
		text += awkward[g.IntN(len(awkward))]
	}
	return text
}

// normal is text that the wire leaves alone.
func (g generator) normal() string { return object.Normalize(strings.TrimLeft(g.text(0), "\ufeff")) }

func (g generator) mapping(depth int) map[string]any {
	members := map[string]any{}
	for range g.IntN(4) {
		members[g.normal()] = g.value(depth + 1)
	}
	return members
}

func (g generator) value(depth int) any {
	switch choice := g.IntN(6); {
	case choice == 0 && depth < 4:
		return g.mapping(depth)
	case choice == 1 && depth < 4:
		return []any{g.value(depth + 1), g.value(depth + 1)}[:g.IntN(3)]
	case choice == 2:
		return []any{nil, true, false, g.IntN(100), g.NormFloat64() * math.Pow10(g.IntN(60)-30)}[g.IntN(5)]
	}
	return g.normal()
}

func (g generator) file(t *testing.T) File {
	data := func() json.RawMessage {
		encoded, err := canonical(g.mapping(0))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	f := File{Content: object.Content{Kind: "case", Data: data(), Applicability: []json.RawMessage{data(), []byte("null")}[g.IntN(2)]}}
	for f.Content.Statement == "" {
		f.Content.Statement = g.normal()
	}
	for range g.IntN(4) {
		ground := []Ground{{Source: g.text(1), Parser: "pdf@2", Selector: "h/" + g.normal()}, {Entry: g.text(1)}, {Reference: "rec:" + string(object.Sum(nil))}}[g.IntN(3)]
		ground.Quotation = g.text(1) + []string{"", "", "", "\nend", strings.Repeat("\xff", 1+g.IntN(99))}[g.IntN(5)]
		f.Grounds = append(f.Grounds, ground)
	}
	return f
}

func wantRoundTrip(t *testing.T, f File) {
	t.Helper()
	rendered, err := Render(f)
	if err != nil {
		t.Fatalf("%.500q: %v", f, err)
	}
	if got, err := Parse(rendered); err != nil || !reflect.DeepEqual(got, f) {
		t.Fatalf("got %.500q, %v\nwant %.500q\nfrom %.2000s", got, err, f, rendered)
	}
}

func TestParseUndoesRender(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 400 {
		wantRoundTrip(t, g.file(t))
	}
}

func TestLargeAndDeepEntriesRoundTrip(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	f := File{Content: sampleFile.Content}
	f.Content.Data = []byte(strings.Repeat(`{"a":`, 61) + "1" + strings.Repeat("}", 61))
	for range 65 { // more than the YAML reader allows by default
		f.Grounds = append(f.Grounds, Ground{Entry: "a", Quotation: strings.Repeat("q", maxQuotation)})
	}
	wantRoundTrip(t, f)
}

func TestStem(t *testing.T) {
	for statement, want := range map[string]string{
		"# The cache is *never* flushed on exit, sadly": "the-cache-is-never-flushed-on",
		"../../etc/passwd":             "etc-passwd",
		"Cafe\u0301 Привет":            "café-привет",
		"हिन्दी भाषा":                  "हिन्दी-भाषा",
		strings.Repeat("中", 99):        strings.Repeat("中", 20),
		"a " + strings.Repeat("b", 99): "a",
		"":                             "entry",
		"❤️ ?!":                        "entry",
		"NUL.":                         "nul-entry",
	} {
		if got := Stem(statement); got != want {
			t.Errorf("%q: got %q, want %q", statement, got, want)
		}
	}
}
