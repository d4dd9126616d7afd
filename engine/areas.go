package engine

import (
	"context"
	"slices"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/workspace"
)

// recoveredFolder holds what coffer had to move out of the way and would not delete.
const recoveredFolder = "recovered"

// areaOptions are the choices of one run, or one look, that its areas need to know.
type areaOptions struct {
	readOnly       bool
	confirmDeletes bool
	refill         []string // trees to import afresh if they are held
	progress       func(step string, done, total int)
}

// areas returns the parts of the vault, in the order in which they are imported.
func (v *Vault) areas(ctx context.Context, repo *workspace.Repo, opts areaOptions) (area.Set, error) {
	config, err := v.Config(ctx)
	if err != nil {
		return nil, err
	}
	self, err := v.machineEntry(ctx)
	if err != nil {
		return nil, err
	}
	if opts.progress == nil {
		opts.progress = func(string, int, int) {}
	}
	areas := area.Set{area.Manifest{Repo: repo}}
	for _, name := range trees {
		areas = append(areas, &area.Tree{
			Name: name, Repo: repo, State: v.state,
			Live:     &livetree.Tree{Root: v.path(name), MaxFileBytes: int64(config.MaxFileMB) << 20, RescueDir: v.path(recoveredFolder)},
			ReadOnly: opts.readOnly, ConfirmDeletes: opts.confirmDeletes, Refill: slices.Contains(opts.refill, name), Progress: opts.progress,
		})
	}
	// The machine entry comes last: it is rewritten when any other area has changed.
	return append(areas, area.Machines{Repo: repo, Self: self}), nil
}
