package value

import "testing"

func wantPatches(t *testing.T, cases [][3]string) {
	t.Helper()
	for _, c := range cases {
		got, err := Patch(mapOf(t, c[0]), mapOf(t, c[1]))
		if err != nil {
			t.Fatal(err)
		}
		wantValue(t, got, c[2])
	}
}

func TestPatchAgreesWithRFC7386(t *testing.T) {
	wantPatches(t, [][3]string{
		{`{"a":"b"}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"b"}`, `{"b":"c"}`, `{"a":"b","b":"c"}`},
		{`{"a":"b"}`, `{"a":null}`, `{}`},
		{`{"a":"b","b":"c"}`, `{"a":null}`, `{"b":"c"}`},
		{`{"a":["b"]}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"c"}`, `{"a":["b"]}`, `{"a":["b"]}`},
		{`{"a":{"b":"c"}}`, `{"a":{"b":"d","c":null}}`, `{"a":{"b":"d"}}`},
		{`{"a":[{"b":"c"}]}`, `{"a":[1]}`, `{"a":[1]}`},
		{`{"e":null}`, `{"a":1}`, `{"e":null,"a":1}`},
		{`{}`, `{"a":{"bb":{"ccc":null}}}`, `{"a":{"bb":{}}}`},
	})
}

func TestPatchKeepsListsAndNumbersWhole(t *testing.T) {
	wantPatches(t, [][3]string{
		{`{}`, `{"a":[null,{"b":null}]}`, `{"a":[null,{"b":null}]}`},
		{`{"a":[1]}`, `{"a":[]}`, `{"a":[]}`},
		{`{"a":[1,2]}`, `{"a":{"a":"b","c":null}}`, `{"a":{"a":"b"}}`},
		{`{"a":1.10}`, `{"b":9007199254740993}`, `{"a":1.10,"b":9007199254740993}`},
	})
}

func TestUnpatchKeepsAnOverrideOutOfTheSharedValue(t *testing.T) {
	for _, c := range []struct{ written, patch, shared, want string }{
		{`{a: mine, b: new}`, `{a: mine}`, `{a: ours, b: old}`, `{"a":"ours","b":"new"}`},
		{`{a: other}`, `{a: mine}`, `{a: ours}`, `{"a":"other"}`},
		{`{}`, `{a: null}`, `{a: ours}`, `{"a":"ours"}`},
		{`{env: {A: mine}}`, `{env: {A: mine}}`, `{}`, `{}`},
		{`{env: {A: mine, B: new}}`, `{env: {A: mine}}`, `{}`, `{"env":{"B":"new"}}`},
		{`{a: {b: mine}}`, `{a: {b: mine}}`, `{a: text}`, `{"a":"text"}`},
	} {
		wantValue(t, Unpatch(mapOf(t, c.written), mapOf(t, c.patch), mapOf(t, c.shared)), c.want)
	}
}
