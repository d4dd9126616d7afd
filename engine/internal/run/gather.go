package run

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/workspace"
)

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
