package area

import (
	"bytes"
	"testing"
)

var appendCases = []struct {
	name, base, older, newer string
	want                     string // empty if the rule does not apply
}{
	{"older first", "x\n", "x\na\n", "x\nb\n", "x\na\nb\n"},
	{"newer begins with older", "x\n", "x\na\n", "x\na\nb\n", "x\na\nb\n"},
	{"older begins with newer", "x\n", "x\na\nb\n", "x\na\n", "x\na\nb\n"},
	{"lines do not run together", "x\n", "x\na", "x\nb", "x\na\nb"},
	{"the separator follows the file", "x\r\n", "x\r\na", "x\r\nb", "x\r\na\r\nb"},
	{"an addition brings its own break", "x", "x\na", "x\nb", "x\na\nb"},
	{"empty base", "", "a\n", "b\n", ""},
	{"older edited", "x\n", "y\na\n", "x\nb\n", ""},
	{"newer truncated", "x\ny\n", "x\ny\na\n", "x\n", ""},
}

func TestMergeAppends(t *testing.T) {
	for _, c := range appendCases {
		got, ok := mergeAppends([]byte(c.base), []byte(c.older), []byte(c.newer))
		if string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
}

func FuzzMergeAppendsLosesNothing(f *testing.F) {
	for _, c := range appendCases {
		f.Add([]byte(c.base), []byte(c.older), []byte(c.newer))
	}
	f.Fuzz(func(t *testing.T, base, older, newer []byte) {
		merged, ok := mergeAppends(base, older, newer)
		if ok && (!bytes.HasPrefix(merged, older) || !bytes.Contains(merged[len(base):], newer[len(base):])) {
			t.Errorf("%q lacks part of %q or %q", merged, older, newer)
		}
	})
}
