package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/engine/internal/merge"
	"github.com/coffer-sync/coffer/workspace"
)

// export commits each local change as it is, and makes it that path's base.
func (r *run) export(ctx context.Context) error {
	release, err := r.VaultLock.Acquire(ctx, nil)
	if err != nil {
		return err
	}
	defer release()
	head, err := r.headSide()
	if err != nil {
		return err
	}
	local, err := r.gather(ctx, head.Tree)
	if err != nil {
		return err
	}
	oldBase, err := r.Repo.Edit(r.base, local.forgotten)
	if err != nil {
		return err
	}
	newBase, err := r.Repo.Edit(oldBase, slices.Concat(local.agreed, local.fresh))
	if err != nil {
		return err
	}
	baseCommit := r.position.BaseCommit
	if len(local.fresh) > 0 {
		if baseCommit, err = r.commitExport(ctx, head, oldBase, newBase, local.fresh); err != nil {
			return err
		}
	}
	if newBase != r.base || len(local.fresh) > 0 {
		if err := r.setBase(baseCommit, newBase); err != nil {
			return err
		}
	}
	r.PreviouslySkipped, r.position.Hidden = r.position.Hidden, local.hidden
	return r.record(ctx)
}

// commitExport returns the export commit. Where the head holds changes that were never
// imported, a second commit merges them back in.
func (r *run) commitExport(ctx context.Context, head merge.Side, oldBase, newBase workspace.ID, fresh []workspace.Edit) (workspace.ID, error) {
	exported, merged := newBase, merge.Result{Tree: newBase}
	if head.Tree != oldBase {
		err := r.Repo.Flush()
		if err == nil {
			merged, err = r.rules.ThreeWay(ctx, oldBase, merge.Side{Tree: newBase}, head)
		}
		if err = r.checkMerge(merged, err); err != nil {
			return workspace.ID{}, err
		}
		if exported, err = r.Repo.Edit(head.Tree, fresh); err != nil {
			return workspace.ID{}, err
		}
	}
	if err := r.commit(workspace.Commit{Tree: exported, Parents: parents(head.Commit), Subject: r.exportSubject(fresh)}); err != nil {
		return workspace.ID{}, err
	}
	export := r.position.Head
	if merged.Tree == exported && len(merged.Conflicts) == 0 {
		return export, nil
	}
	r.noteConflicts(merged.Conflicts, true)
	return export, r.commit(workspace.Commit{
		Tree: merged.Tree, Parents: parents(export), Conflicts: merged.Conflicts, Subject: merge.Subject(r.MachineName),
	})
}

func (r *run) checkMerge(result merge.Result, err error) error {
	if r.Clashes = result.Clashes; err == nil && len(result.Clashes) > 0 {
		return errClash
	}
	return err
}

func (r *run) exportSubject(edits []workspace.Edit) string {
	count := 0
	for _, edit := range edits {
		if r.Areas.IsContent(edit.Path) {
			count++
		}
	}
	switch count {
	case 0:
		return "Check in from " + r.MachineName
	case 1:
		return "Save 1 change from " + r.MachineName
	}
	return fmt.Sprintf("Save %d changes from %s", count, r.MachineName)
}

// localChanges is how all areas differ from the base.
type localChanges struct {
	fresh     []workspace.Edit // stored, and new to the head
	agreed    []workspace.Edit // already the head's version
	forgotten []workspace.Edit
	hidden    []string
}

func (r *run) gather(ctx context.Context, head workspace.ID) (all localChanges, err error) {
	for _, a := range r.Areas {
		local, err := a.Changes(ctx, area.Since{Base: r.base, Published: r.position.Merged, Hidden: r.position.Hidden, Busy: len(all.fresh) > 0})
		if err != nil {
			return all, err
		}
		if local.Held != "" {
			r.Held, r.heldAreas = append(r.Held, local.Held), append(r.heldAreas, a)
			all.hidden = append(all.hidden, slices.DeleteFunc(slices.Clone(r.position.Hidden), func(path string) bool { return !a.Owns(path) })...)
		}
		var fresh []area.Edit
		for _, edit := range local.Edits {
			if inHead, err := r.Repo.File(head, edit.Path); err != nil {
				return all, err
			} else if inHead == edit.Entry {
				all.agreed = append(all.agreed, edit.Edit)
			} else {
				fresh = append(fresh, edit)
			}
		}
		stored, unreadable, err := r.store(ctx, fresh)
		if err != nil {
			return all, err
		}
		all.fresh = append(all.fresh, stored...)
		for _, path := range local.Forget {
			all.forgotten = append(all.forgotten, workspace.Edit{Path: path})
		}
		for _, skip := range slices.Concat(local.Skipped, unreadable) {
			all.hidden = append(all.hidden, skip.Path)
		}
		r.Skipped, r.Declined = append(r.Skipped, local.Skipped...), append(r.Declined, unreadable...)
		r.Notes = append(r.Notes, local.Notes...)
	}
	slices.Sort(all.hidden)
	all.hidden = slices.Compact(all.hidden)
	return all, nil
}

// store puts the content of edits into the workspace, in parallel. A file that changed
// under the reader is left to the next run.
func (r *run) store(ctx context.Context, edits []area.Edit) (stored []workspace.Edit, skipped []area.Skip, err error) {
	var mu sync.Mutex
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(edits)) {
		workers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(edits) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				edit, unreadable, err := r.storeOne(edits[i])
				if err != nil {
					return err
				}
				mu.Lock()
				if unreadable == nil {
					stored = append(stored, edit)
				} else if reason := skipReason(unreadable); reason != "" {
					skipped = append(skipped, area.Skip{Path: edit.Path, Reason: reason})
				}
				mu.Unlock()
				r.Progress("saving", i+1, len(edits))
			}
			return ctx.Err()
		})
	}
	err = workers.Wait()
	return stored, skipped, err
}

func (r *run) storeOne(edit area.Edit) (stored workspace.Edit, unreadable, err error) {
	if stored = edit.Edit; edit.Open == nil {
		return stored, nil, nil
	}
	content, size, unreadable := edit.Open()
	if unreadable != nil {
		return stored, unreadable, nil
	}
	defer content.Close()
	stored.ID, err = r.Repo.AddFile(size, content)
	if source, ok := errors.AsType[*workspace.SourceError](err); ok {
		return stored, source.Err, nil
	}
	return stored, nil, err
}

// skipReason is empty for a file that merely changed or vanished since the scan.
func skipReason(err error) string {
	if skip, ok := errors.AsType[*area.Skip](err); ok {
		return skip.Reason
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrNotExist) {
		return "unreadable: " + failure.Err.Error()
	}
	return ""
}
