package merge

import (
	"cmp"
	"context"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/workspace"
)

// Join merges two sides with no common past. Nothing is deleted, and a version gives
// way without a conflict to a side whose history has moved on from it.
func (r Rules) Join(ctx context.Context, ours, theirs Side) (Result, error) {
	m, err := r.start(workspace.ID{}, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	if m.kept, err = r.Repo.Replaced(ours.Commit); err != nil {
		return Result{}, err
	}
	// History from before the database was lost counts only as far as it was imported, and
	// only for files: the documents went with the database, so new ones do not build on them.
	imported, err := r.Repo.Imported()
	if err != nil {
		return Result{}, err
	}
	anyPath := func(string) bool { return true }
	isFile := func(path string) bool {
		_, inDatabase := r.Areas.Owner(path).(area.Documents)
		return !inDatabase
	}
	if err := m.mergePairs(workspace.ID{}, true); err != nil {
		return Result{}, err
	}
	ourVersion := func(f workspace.Fork) workspace.Entry { return f.Ours }
	theirVersion := func(f workspace.Fork) workspace.Entry { return f.Theirs }
	err = cmp.Or(
		m.supersede([]workspace.ID{theirs.Commit}, anyPath, ourVersion, theirVersion),
		m.supersede(append([]workspace.ID{ours.Commit}, m.kept...), anyPath, theirVersion, ourVersion),
		m.supersede([]workspace.ID{imported}, isFile, theirVersion, ourVersion),
	)
	if err != nil {
		return Result{}, err
	}
	return m.finish(ctx)
}

// supersede picks the later version wherever history has held the earlier one.
func (m *merger) supersede(history []workspace.ID, applies func(path string) bool, earlier, later func(workspace.Fork) workspace.Entry) error {
	var open []workspace.Fork
	var sought []workspace.Edit
	for _, fork := range m.Forks {
		if _, fixed := m.Result(fork.Path); !fixed && fork.Disputed() && fork.Path != workspace.ManifestPath && applies(fork.Path) {
			open = append(open, fork)
			sought = append(sought, workspace.Edit{Path: fork.Path, Entry: earlier(fork)})
		}
	}
	held, err := m.Repo.EverHeld(history, sought)
	for _, fork := range open {
		if held[fork.Path] {
			m.Set(fork.Path, later(fork))
		}
	}
	return err
}
