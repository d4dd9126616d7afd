package client

import (
	"context"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

// meetGit syncs with the git remote between the download and the plan. Every machine does, so
// git has brought whatever another machine sent to the server, and the two never disagree.
func (r *round) meetGit(ctx context.Context) error {
	if r.snapshot == r.conn.Snapshot && (r.metGit || r.opts.automatic) {
		return nil
	}
	r.metGit = true
	// A vault may have no remote, or be offline from it. `coffer sync status` tells.
	_, _ = r.vault.Sync(ctx, engine.SyncOptions{ConfirmDeletes: r.opts.ConfirmDeletes, Progress: r.progress})
	return ctx.Err()
}

// gitPast is the mapping.Git of one plan.
type gitPast struct {
	ctx   context.Context
	vault *engine.Vault
	// mark is how far git had come at the last plan, and joining says that no plan has covered all that is bridged.
	mark    string
	joining bool
}

func (g gitPast) WithInterims(look func([]engine.InterimVersion)) error {
	return g.vault.WithInterimVersions(g.ctx, g.mark, look)
}

func (g gitPast) EachVersionSince(path, version string, visit func([]byte)) error {
	return g.vault.EachVersionSince(g.ctx, path, version, object.MaxSourceBytes, visit)
}

func (g gitPast) Removed() (paths []string, err error) {
	if g.joining || g.mark == "" {
		return g.everRemoved()
	}
	err = g.WithInterims(func(interims []engine.InterimVersion) {
		for _, interim := range interims {
			if interim.Latest == "" {
				paths = append(paths, interim.Path)
			}
		}
	})
	return paths, err
}

// everRemoved reads the whole history, which is too slow for every run.
func (g gitPast) everRemoved() (paths []string, err error) {
	if mark, err := g.vault.GitMark(g.ctx); err != nil || mark == "" {
		return nil, err
	}
	log, err := g.vault.Log(g.ctx, engine.LogFilter{Deleted: true})
	if fault.Is(err, fault.NotConfigured) {
		return nil, nil
	}
	for _, entry := range log {
		for _, change := range entry.Changes {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}
