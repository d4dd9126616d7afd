package workspace

import (
	"os"
	"time"

	"github.com/coffer-sync/coffer/internal/fsutil"
)

const (
	// Every commit is a pack, and git slows down when it has many.
	maxPacks = 16
	// tidyMarker says that a repack has been started and may not have ended.
	tidyMarker = "coffer-tidy"
	// A repack that has shown no result for this long has died, and another may start.
	tidyPatience = 10 * time.Minute
)

// Tidy starts git combining the small packs, once there are many, and does not wait for it.
// That drops no object, reachable or not, and readers can go on meanwhile.
func (r *Repo) Tidy() error {
	packs, err := r.store.CheckPacks()
	switch {
	case err != nil:
		return err
	case packs <= maxPacks:
		return fsutil.IgnoreMissing(os.Remove(r.gitPath(tidyMarker)))
	case r.tidying():
		return nil
	}
	if err := os.WriteFile(r.gitPath(tidyMarker), nil, 0o600); err != nil {
		return err
	}
	return r.git.Launch("repack", "-d", "-q", "-n", "--geometric=2", "--threads=1")
}

// tidying reports whether a repack may be under way. It reads the disk's clock, not the vault's.
func (r *Repo) tidying() bool {
	marker, err := os.Stat(r.gitPath(tidyMarker))
	return err == nil && time.Since(marker.ModTime()).Abs() < tidyPatience
}
