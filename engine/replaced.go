package engine

import (
	"cmp"
	"context"
	"os"

	"github.com/coffer-sync/coffer/engine/internal/files"
	"github.com/coffer-sync/coffer/internal/fault"
)

func (v *Vault) replaced() files.Replaced { return files.Replaced(v.path("replaced")) }

// Replaced lists what bridges have written over or removed at a path, or anywhere, newest first.
func (v *Vault) Replaced(path string) ([]ReplacedVersion, error) { return v.replaced().List(path) }

// RestoreReplaced brings back the newest replaced version of a file, or the one with an id. In a
// folder it brings back the files that are gone. What it writes over is kept in turn.
func (v *Vault) RestoreReplaced(ctx context.Context, path, id string) (restored []ReplacedVersion, err error) {
	versions, err := v.Replaced(path)
	if err != nil {
		return nil, err
	}
	err = v.WithFiles(ctx, FilesOptions{}, func(view *Files) error {
		var edits []FileEdit
		chosen := map[string]bool{}
		for _, kept := range versions {
			_, exists := view.Find(kept.Path)
			if wanted := kept.ID == id || id == "" && (kept.Path == path || !exists); wanted && !chosen[kept.Path] {
				chosen[kept.Path], restored = true, append(restored, kept)
				edits = append(edits, FileEdit{Path: kept.Path, Content: func() ([]byte, error) { return os.ReadFile(kept.File) }})
			}
		}
		if len(edits) == 0 {
			return fault.New(fault.NotFound, "no bridge has replaced such a version of %s", path).WithHint("list them: coffer bridge replaced")
		}
		failed, err := view.Write(ctx, edits)
		for path, failure := range failed {
			err = cmp.Or(err, error(fault.Unwritable("cannot write %s: %w", path, failure)))
		}
		return err
	})
	return restored, err
}
