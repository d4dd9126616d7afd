package object_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/conformance"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

const (
	rootItem = "22222222-2222-4222-8222-222222222222"
	noteItem = "11111111-1111-4111-8111-111111111111"
)

type pinned struct {
	ID        object.ID
	Canonical string
}

func TestEncodingVectors(t *testing.T) {
	type vector struct {
		Cases []struct {
			Name, Canonical string
			Input           json.RawMessage
			SHA256          object.ID
		}
		Raw object.ID `json:"raw_source_sha256"`
	}
	encoding := conformance.Vector[vector](t, "encoding")
	for _, c := range slices.Concat(encoding.Cases, conformance.Vector[vector](t, "native-links").Cases) {
		if got, err := object.Canonicalize(c.Input); err != nil || string(got) != c.Canonical {
			t.Errorf("%s is canonicalised as %s, %v", c.Name, got, err)
		}
		decoded, err := object.DecodeAs(c.SHA256, []byte(c.Canonical))
		if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		// The body is filled again, with the text as it was before normalising.
		if err := json.Unmarshal(c.Input, &struct{ Body object.Body }{decoded.Body}); err != nil {
			t.Fatal(err)
		}
		if got, err := object.Encode(decoded.Body); err != nil || got.ID != c.SHA256 {
			t.Errorf("%s is encoded as %s, %v", c.Name, got.Canonical, err)
		}
		if verbatim, ok := decoded.Body.(*object.Bytes); ok && len(verbatim.Content) > 0 && object.Sum(verbatim.Content) != encoding.Raw {
			t.Errorf("%s holds %q", c.Name, verbatim.Content)
		}
	}
}

func TestExchangeAndScenarioVectors(t *testing.T) {
	scenarios := conformance.Vector[struct {
		Objects []pinned
		Merges  []struct {
			Name        string
			Left, Right []object.ID
			Want        []object.ID `json:"expected_heads"`
		}
	}](t, "scenarios")
	exchange := conformance.Vector[struct{ Objects map[string]pinned }](t, "exchange").Objects
	graph := emptyGraph()
	for _, p := range slices.AppendSeq(scenarios.Objects, maps.Values(exchange)) {
		decoded, err := object.DecodeAs(p.ID, []byte(p.Canonical))
		if err != nil {
			t.Fatalf("%s: %v", p.Canonical, err)
		}
		if again, err := object.Encode(decoded.Body); err != nil || again.ID != p.ID {
			t.Errorf("%s is encoded as %s, %v", p.Canonical, again.Canonical, err)
		}
		graph.Add(decoded)
	}
	for name, p := range exchange {
		if _, err := graph.Check(p.ID); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, merge := range scenarios.Merges {
		for _, sides := range [][][]object.ID{{merge.Left, merge.Right}, {merge.Right, merge.Left}} {
			if got, err := graph.MergeHeads(sides...); err != nil || !slices.Equal(got, merge.Want) {
				t.Errorf("%s: %v, %v", merge.Name, got, err)
			}
		}
	}
}

func TestNormalize(t *testing.T) {
	acutes := func(n int) string { return strings.Repeat("\u0301", n) }
	for text, want := range map[string]string{
		"\ufeff\ufeffa\r\n\rb ": "\ufeffa\n\nb ",
		"\ufb01 e\u0301":        "\ufb01 \u00e9",
		"e" + acutes(40):        "\u00e9" + acutes(39),
		"\u1100\u1161\u11a8 a" + acutes(35) + "\u0323z": "\uac01 \u1ea1" + acutes(35) + "z",
	} {
		if got := object.Normalize(text); got != want {
			t.Errorf("%+q becomes %+q", text, got)
		}
	}
}

func envelope(kind, body string) string {
	return `{"body":` + body + `,"kind":"` + kind + `","schema":"personal-sync-object@1"}`
}

func samples() map[string]string {
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	item, folder := `"item_id":"`+noteItem+`"`, `"directory_id":"`+rootItem+`"`
	file := func(path string) string { return `{"path":"` + path + `","sha256":"` + a + `","size":1}` }
	return map[string]string{
		"bytes":    envelope("bytes", `{"bytes_base64":"YQ=="}`),
		"memory":   envelope("memory_revision", `{`+folder+`,`+item+`,"markdown":"text","parents":["`+a+`","`+b+`"],"state":"enabled","title":"title"}`),
		"source":   envelope("source_revision", `{"chunks":[],`+folder+`,`+item+`,"media_type":"text/plain","name":null,"parents":[],"raw_sha256":"`+a+`","size":0}`),
		"folder":   envelope("directory_revision", `{`+item+`,"name":"","parent_directory":null,"parents":[]}`),
		"deletion": envelope("deletion", `{`+item+`,"parents":["`+a+`"],"target_kind":"memory_revision"}`),
		"page":     envelope("inventory_page", `{"items":[{"heads":["`+a+`"],`+item+`,"kind":"memory_revision"}]}`),
		"snapshot": envelope("snapshot", `{"pages":[],"parents":[]}`),
		"entry": envelope("entry_revision", `{"content":{"applicability":null,"data":{"a":1},"kind":"case","statement":"s"},`+folder+
			`,"grounds":[{"entry":"`+a+`","quotation":"`+b+`"}],`+item+`,"parents":[]}`),
		"pack": envelope("pack_manifest", `{`+item+`,"manifest":{"description":"d","files":[`+file("SKILL.md")+`,`+file("skill.json")+`,`+file("tools/x")+
			`],"id":"pdf","kind":"skill","schema":"pack@1","title":"t","version":"1.0.0"},"parents":[]}`),
	}
}

func TestDecodeIsClosed(t *testing.T) {
	nested := func(levels int) string {
		return `"a":` + strings.Repeat("[", levels) + "1" + strings.Repeat("]", levels)
	}
	for _, c := range []struct {
		sample, old, new string
		valid            bool
	}{
		{"snapshot", `{"body"`, "\ufeff" + `{"body"`, false},
		{"snapshot", `@1"}`, `@1"}` + "\n", false},
		{"snapshot", `@1"`, `@2"`, false},
		{"snapshot", `"snapshot"`, `"photo"`, false},
		{"snapshot", `"pages":[]`, `"pages": []`, false},
		{"snapshot", `"pages":[]`, `"pages":null`, false},
		{"snapshot", `"pages":[]`, `"Pages":[]`, false},
		{"snapshot", `"pages":[],`, ``, false},
		{"snapshot", `"pages":[]`, `"pages":[],"pages":[]`, false},
		{"snapshot", `"pages":[]`, `"extra":1,"pages":[]`, false},
		{"bytes", `YQ==`, `YQ`, false},
		{"bytes", `YQ==`, `YR==`, false},
		{"bytes", `YQ==`, `YQ\n==`, false},
		{"bytes", `YQ==`, strings.Repeat("AAAA", 1<<20/3) + "AA==", true},
		{"bytes", `YQ==`, strings.Repeat("AAAA", 1<<20/3) + "AAA=", false},
		{"memory", `"text"`, "\"<&\u2028>\"", true},
		{"memory", `"text"`, `"a\r\n"`, false},
		{"memory", `"text"`, "\"e\u0301\"", false},
		{"memory", `"text"`, `"\ud800"`, false},
		{"memory", `"text"`, "\"\xff\"", false},
		{"memory", `:"title"`, `:"` + strings.Repeat("😀", 150) + `"`, true},
		{"memory", `:"title"`, `:"` + strings.Repeat("😀", 150) + `x"`, false},
		{"memory", `["a`, `["c`, false},
		{"memory", `"enabled"`, `"on"`, false},
		{"memory", `-4111-`, `-9111-`, false},
		{"source", `"size":0`, `"size":-1`, false},
		{"source", `"name":null`, `"name":""`, false},
		{"folder", `"parent_directory":null`, `"parent_directory":""`, false},
		{"deletion", `"memory_revision"`, `"bytes"`, false},
		{"deletion", `"` + strings.Repeat("a", 64) + `"`, ``, false},
		{"page", `"` + strings.Repeat("a", 64) + `"`, ``, false},
		{"entry", `"a":1`, nested(60), true},
		{"entry", `"a":1`, nested(61), false},
		{"entry", `"a":1`, `"a":1.0`, false},
		{"entry", `{"a":1}`, `null`, false},
		{"entry", `"applicability":null,`, ``, false},
		{"entry", `"quotation"`, `"parser":"text@1","quotation"`, false},
		{"pack", `tools/x`, `tools/../x`, false},
		{"pack", `"skill.json"`, `"product.json"`, false},
	} {
		sample := samples()[c.sample]
		if _, err := object.Decode([]byte(sample)); err != nil || !strings.Contains(sample, c.old) {
			t.Fatalf("the sample %s is unfit for %s: %v", c.sample, c.old, err)
		}
		if _, err := object.Decode([]byte(strings.Replace(sample, c.old, c.new, 1))); c.valid && err != nil || !c.valid && !errors.Is(err, object.ErrInvalid) {
			t.Errorf("%s with %.60s: %v", c.sample, c.new, err)
		}
	}
	if _, err := object.DecodeAs(object.Sum(nil), []byte(samples()["bytes"])); !errors.Is(err, object.ErrHash) {
		t.Errorf("a wrong id: %v", err)
	}
}

func TestEncodeRefusesWhatNormalisingBreaks(t *testing.T) {
	line := object.Lineage{Item: noteItem}
	for name, body := range map[string]object.Body{
		"an emptied title": &object.Memory{Lineage: line, Directory: rootItem, Title: "\ufeff", State: object.Enabled},
		"two marks":        &object.Memory{Lineage: line, Directory: rootItem, Title: "\ufeff\ufeffa", State: object.Enabled},
		"equal names":      &object.Entry{Lineage: line, Directory: rootItem, Content: object.Content{Kind: "case", Statement: "s", Data: []byte(`{"\u00e9":1,"e\u0301":2}`)}},
	} {
		if _, err := object.Encode(body); !errors.Is(err, object.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Whatever Decode accepts is canonical, and valid by the protocol's own schema.
func FuzzDecode(f *testing.F) {
	schemas := conformance.Load(f)
	for _, sample := range samples() {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		decoded, err := object.Decode(input)
		if err != nil {
			return
		}
		if again, err := object.Encode(decoded.Body); err != nil || again.ID != decoded.ID {
			t.Errorf("encoded again it is %s, %v", again.Canonical, err)
		}
		if canonical, err := object.Canonicalize(input); err != nil || !bytes.Equal(canonical, input) {
			t.Errorf("its canonical form is %s, %v", canonical, err)
		}
		if err := schemas.Validate("personal-sync-object", input); err != nil {
			t.Error(err)
		}
	})
}
