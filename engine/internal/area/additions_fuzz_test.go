package area

import (
	"bytes"
	"testing"
)

// holdsInOrder reports whether whole is part with bytes added.
func holdsInOrder(whole, part []byte) bool {
	for _, b := range whole {
		if len(part) > 0 && part[0] == b {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func FuzzMergeInsertionsLosesNothing(f *testing.F) {
	f.Add([]byte("x\ny\n"), []byte("a\nx\ny\n"), []byte("x\nb\ny\nc"))
	f.Add([]byte("x\r\nx"), []byte("x\r\na\r\nx"), []byte("x\r\nb\r\nx"))
	f.Add([]byte("x\n"), []byte("x\na"), []byte("x\nb"))
	f.Fuzz(func(t *testing.T, base, older, newer []byte) {
		merged, ok := mergeInsertions(base, older, newer)
		if _, swapped := mergeInsertions(base, newer, older); swapped != ok {
			t.Fatal("whether the rule applies depends on the order of the sides")
		}
		if !ok {
			return
		}
		if !holdsInOrder(merged, older) || !holdsInOrder(merged, newer) {
			t.Errorf("%q lacks part of %q or %q", merged, older, newer)
		}
		if len(merged) > len(older)+len(newer)-len(base)+len("\r\n") {
			t.Errorf("%q has more than %q and %q added to %q", merged, older, newer, base)
		}
		if again, _ := mergeInsertions(base, older, older); !bytes.Equal(again, older) {
			t.Errorf("%q merged with itself is %q", older, again)
		}
	})
}
