package files

import (
	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/internal/livetree"
)

// Census is what bridges last saw of a tree. It stands in for the base, which a vault without a git remote lacks.
type Census struct {
	Files int  `json:"files"`
	Held  bool `json:"held"`
}

// After applies the rule by which a run holds a tree.
func (c Census) After(scan *livetree.Scan) Census {
	vanished := scan.Missing && c.Files > 0 || scan.Files == 0 && c.Files >= area.SuspiciousDeletions
	if vanished || c.Held && 2*scan.Files < c.Files {
		return Census{Files: c.Files, Held: true}
	}
	return Census{Files: scan.Files}
}
