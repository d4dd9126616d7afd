package engine

import (
	"cmp"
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
	memories       memories
	seen           *area.Sightings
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
	removed, err := removedRecord.Load(ctx, v.state, nil)
	if err != nil {
		return nil, err
	}
	if opts.progress == nil {
		opts.progress = func(string, int, int) {}
	}
	fingerprints, err := v.knownKeysIn(ctx, repo)
	if err != nil {
		return nil, err
	}
	areas := area.Set{area.Manifest{Repo: repo}}
	for _, name := range trees {
		areas = append(areas, &area.Tree{
			Name: name, Memory: opts.memories[name], Repo: repo, State: v.state,
			Live:     v.liveTree(name, config),
			ReadOnly: opts.readOnly, ConfirmDeletes: opts.confirmDeletes, Refill: slices.Contains(opts.refill, name),
			Removed: removed, KeyFingerprints: fingerprints, Progress: opts.progress,
		})
	}
	stores := v.storesIn(v.db, self.MachineID)
	for _, keeper := range []area.Keeper{area.Credentials{Store: stores.credentials}, area.Registry{Registry: stores.registry}} {
		areas = append(areas, area.Documents{Keeper: keeper, Repo: repo, DB: v.db, Now: self.LastSyncAt, ReadOnly: opts.readOnly})
	}
	// The machine entry comes last: it is rewritten when any other area has changed.
	sharesID, err := v.sharesID(ctx)
	return append(areas, area.Machines{Repo: repo, Self: self, SharesID: sharesID, Seen: cmp.Or(opts.seen, new(area.Sightings))}), err
}

func (v *Vault) liveTree(name string, config Config) *livetree.Tree {
	return &livetree.Tree{Root: v.path(name), MaxFileBytes: int64(config.MaxFileMB) << 20, RescueDir: v.path(recoveredFolder)}
}
