package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/engine/internal/history"
	"github.com/coffer-sync/coffer/engine/internal/merge"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/workspace"
)

// Restores and undos are runs with one more commit. Unsynced edits are therefore saved
// first, the result reaches other machines, and it can itself be undone.

// Restore brings back a file or a folder as it was at a commit or a time. With at empty,
// a file goes back one version, a folder regains what it last lost, and a held tree is refilled.
func (v *Vault) Restore(ctx context.Context, path, at string, opts SyncOptions) (*Report, error) {
	edits, err := v.versionsAt(ctx, path, at)
	if err != nil {
		return nil, err
	}
	status, err := v.Status(ctx)
	if err != nil {
		return nil, err
	}
	tree, _, _ := strings.Cut(path, "/")
	var obstacles []string
	req := request{SyncOptions: opts, refill: []string{tree}}
	req.amend = func(_ context.Context, rules merge.Rules, head workspace.ID) (_ string, free []workspace.Edit, err error) {
		past, err := pastOf(rules.Repo, rules.Areas, head)
		if err == nil && at == "" && !slices.Contains(status.HeldTrees, tree) {
			edits, err = past.Previous(path)
		}
		if err == nil {
			free, obstacles, err = past.Unblocked(edits)
		}
		return "Restore " + path, free, err
	}
	report, err := v.sync(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, obstacle := range obstacles {
		report.Notes = append(report.Notes, obstacle+" is in the way, and stays as it is; rename it, then restore again")
	}
	if report.Err == nil && len(edits)+len(report.Received) == 0 {
		report.Notes = append(report.Notes, path+" has no earlier version and has lost nothing; --at names a point to go back to")
	}
	return report, nil
}

// versionsAt returns the edits that go back to a point. Without one, it only checks that path has a past.
func (v *Vault) versionsAt(ctx context.Context, path, at string) (edits []workspace.Edit, err error) {
	err = v.withPast(ctx, func(past history.Past) (err error) {
		switch {
		case !past.Areas.IsContent(path):
			err = errNotInVault(path)
		case at == "":
			_, err = past.Holding(path)
		default:
			edits, err = past.At(path, at, v.opts.Now())
		}
		return err
	})
	return edits, err
}

// RestoreConflict brings back the version that lost a conflict. The start of its id is enough.
func (v *Vault) RestoreConflict(ctx context.Context, id string, opts SyncOptions) (*Report, error) {
	conflict, err := v.findConflict(ctx, id)
	if err != nil {
		return nil, err
	}
	req := request{SyncOptions: opts}
	req.amend = func(context.Context, merge.Rules, workspace.ID) (string, []workspace.Edit, error) {
		return "Restore " + conflict.Path, []workspace.Edit{{Path: conflict.Path, Entry: conflict.Lost()}}, nil
	}
	err = v.withPast(ctx, func(past history.Past) error {
		if !past.Areas.IsContent(conflict.Path) {
			return errNotInVault(conflict.Path)
		}
		if lost := conflict.Lost(); lost.Exists() && !past.Repo.HasFile(lost.ID) {
			return fault.New(fault.NotFound, "the losing version of %s never reached this machine", conflict.Path).
				WithHint("run the same command on the machine that wrote it")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return v.sync(ctx, req)
}

// Undo takes back what one commit changed, and keeps later edits. With commit empty,
// it is the last change that this machine synced.
func (v *Vault) Undo(ctx context.Context, commit string, opts SyncOptions) (*Report, error) {
	self, err := v.identity(ctx)
	if err != nil {
		return nil, err
	}
	var target *workspace.Commit
	err = v.withPast(ctx, func(past history.Past) (err error) {
		if commit == "" {
			target, err = past.LastExport(self.ID)
		} else if target, err = past.Commit(commit); err == nil {
			err = history.CheckUndoable(target)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var kept []string
	req := request{SyncOptions: opts}
	req.amend = func(ctx context.Context, rules merge.Rules, head workspace.ID) (_ string, edits []workspace.Edit, err error) {
		edits, kept, err = history.Undo(ctx, rules, head, target)
		return "Undo " + history.ShortID(target.ID), edits, err
	}
	report, err := v.sync(ctx, req)
	for _, path := range kept {
		if err == nil {
			report.Notes = append(report.Notes, path+" was changed again later, and stays as it is")
		}
	}
	return report, err
}
