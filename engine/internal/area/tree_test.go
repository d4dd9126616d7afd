package area

import (
	"slices"
	"testing"

	"github.com/coffer-sync/coffer/internal/livetree"
)

func TestFileDeletedUnderTheScanIsNotRememberedAsSkipped(t *testing.T) {
	scan := &livetree.Scan{Skipped: []livetree.Skip{
		{Path: "deleted.md", Reason: livetree.Vanished},
		{Path: "ignored.md", Reason: livetree.Ignored},
		{Path: "large.bin", Reason: livetree.Vanished},
	}}
	c := comparison{Tree: &Tree{Name: "memory", scan: scan}, previouslyHidden: []string{"memory/large.bin"}}
	c.listSkipped()
	want := []Skip{{"memory/ignored.md", string(livetree.Ignored)}, {"memory/large.bin", string(livetree.Vanished)}}
	if !slices.Equal(c.Skipped, want) {
		t.Errorf("got %v, want %v", c.Skipped, want)
	}
}
