package value

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func readText(source string, shape Shape) (any, error) {
	node, err := ParseOne([]byte(source))
	if err != nil {
		return nil, err
	}
	return new(Reader).Read(node, shape, "")
}

func mapOf(t *testing.T, source string) Map {
	t.Helper()
	read, err := readText(source, Shape{Type: Object})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return read.(Map)
}

func wantValue(t *testing.T, got any, wantJSON string) {
	t.Helper()
	var want any
	if err := decode([]byte(wantJSON), &want); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %s", got, wantJSON)
	}
}

func TestTextIsReadAsTyped(t *testing.T) {
	for _, typed := range []string{"1.10", "012", "2026-07-10", "0x1F", "1e3", "no", "True", "12:30", "1_000", ".inf", ""} {
		got, err := readText("V: "+typed, Shape{Type: Object, Each: &Shape{Type: Text}})
		if err != nil || !reflect.DeepEqual(got, Map{"V": typed}) {
			t.Errorf("%q is read as %#v, %v", typed, got, err)
		}
	}
}

func TestFreeValuesAreReadAsMeant(t *testing.T) {
	for source, want := range map[string]string{
		"{day: 2026-07-10, zip: 012, v: 1.10}":  `{"day": "2026-07-10", "zip": "012", "v": 1.10}`,
		"ports: {8080: web, true: x}":           `{"ports": {"8080": "web", "true": "x"}}`,
		"id: 123456789012345678901234567890":    `{"id": 123456789012345678901234567890}`,
		"\ufeff---\r\na: 1 # one\r\n---\r\n":    `{"a": 1}`,
		"\xff\xfea\x00:\x00 \x00\xe9\x00":       `{"a": "é"}`,
		"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}": `{"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}`,
		"{\n\t\"a\": [1,\n\t2]\n}":              `{"a": [1, 2]}`,
		`{"a": "\ud83d\ude00 \/ \\\" \u0000"}`:  `{"a": "😀 / \\\" \u0000"}`,
	} {
		wantValue(t, mapOf(t, source), want)
	}
}

func TestSwitchesAndNumbersAreReadAsMeant(t *testing.T) {
	got, err := readText("{a: Yes, b: off, n: 030}", Shape{Type: Object, Each: &Shape{Type: Bool}, Fields: map[string]Shape{"n": {Type: Number}}})
	if err != nil {
		t.Fatal(err)
	}
	wantValue(t, got, `{"a": true, "b": false, "n": 30}`)
}

func TestUnclearTextIsRefusedWithItsCause(t *testing.T) {
	for source, want := range map[string]string{
		"a: 1\na: 2":       "line 2: a: is already given in line 1",
		"a: !important":    "line 1: a: YAML drops",
		"a: {{name}}":      "quote a value",
		"a: [${HOME}/x]":   "quote a value that holds ${HOME}",
		"a:\n\tb: 1":       "not tabs",
		"a: [@scope/name]": "begins with @",
	} {
		if _, err := readText(source, Shape{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", source, err, want)
		}
	}
}

func bomb(first, level string) string {
	source := "a0: &a0 " + first + "\n"
	for i := range 30 {
		source += fmt.Sprintf("a%d: &a%[1]d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return source
}

func TestAliasBombsAreRefused(t *testing.T) {
	for name, source := range map[string]string{
		"lists":       bomb("[x]", "[%s]"),
		"merges":      bomb("{x: y}", "{<<: [%s]}"),
		"empty":       bomb("{}", "{<<: [%s]}"),
		"long text":   "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 100) + "]",
		"cycle":       "a: &a [*a]",
		"merge cycle": "a: &a {<<: *a}",
	} {
		_, err := readText(source, Shape{})
		if err == nil || !strings.Contains(err.Error(), "expands to more") && !strings.Contains(err.Error(), "nested more") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLongKeyIsNotCopiedForEachItemUnderIt(t *testing.T) {
	_, err := readText("? "+strings.Repeat("k", 1<<19)+"\n: [a, !b c]", Shape{})
	if err == nil || len(err.Error()) > 200 {
		t.Errorf("got %.200v", err)
	}
}

var awkward = []string{
	"", " ", "a", "é", "😀", "\n", "\r", "\t", "\x00", "\u0085", "\u2028", "\ufeff", "null", "~", "true", "No", "y", "<<", "=", "0", "1", ".", "e", "_", "0x", "0o", "0b",
	"-", "+", ":", ": ", " #", "'", `"`, `\`, "*", "&", "!", "|", ">", "%", "@", "?", "[", "{", ",", "---", "...", "2026-07-10", ".inf", "${HOME}", strings.Repeat("word ", 40),
}

func randomText(r *rand.Rand) (text string) {
	for range 1 + r.IntN(3) {
		text += awkward[r.IntN(len(awkward))]
	}
	return text
}

func randomValue(r *rand.Rand, depth int) any {
	switch choice := r.IntN(6); {
	case choice == 0 && depth > 0:
		return randomMap(r, depth-1)
	case choice == 1 && depth > 0:
		items := make([]any, r.IntN(4))
		for i := range items {
			items[i] = randomValue(r, depth-1)
		}
		return items
	case choice == 2:
		return []any{nil, true, false, json.Number("1.10"), json.Number("-7"), json.Number("1e3"), json.Number("99999999999999999999")}[r.IntN(7)]
	}
	return randomText(r)
}

func randomMap(r *rand.Rand, depth int) Map {
	object := Map{}
	for range r.IntN(5) {
		object[randomText(r)] = randomValue(r, depth)
	}
	return object
}

func TestWhatIsEncodedReadsBackTheSame(t *testing.T) {
	for seed := range uint64(5000) {
		want := randomMap(rand.New(rand.NewPCG(seed, 0)), 3)
		encoded, err := Encode(want)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if got := mapOf(t, string(encoded)); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %#v came back as %#v from\n%s", seed, want, got, encoded)
		}
	}
}

func TestEncodingIsSortedAndIndentedByTwo(t *testing.T) {
	got, err := Encode(mapOf(t, `{b: {d: "no", c: [x]}, a: null}`))
	if want := "a: null\nb:\n  c:\n    - x\n  d: \"no\"\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}
