package merge

import (
	"path"
	"slices"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/internal/githash"
	"github.com/coffer-sync/coffer/workspace"
)

// followMoves carries an edit to where the other side moved the file unchanged.
func (m *merger) followMoves() {
	m.followMovesOf(func(f workspace.Fork) (workspace.Entry, workspace.Entry) { return f.Ours, f.Theirs })
	m.followMovesOf(func(f workspace.Fork) (workspace.Entry, workspace.Entry) { return f.Theirs, f.Ours })
}

func (m *merger) followMovesOf(sides func(workspace.Fork) (mover, editor workspace.Entry)) {
	var edited []workspace.Fork
	arrivals := map[workspace.ID][]string{}
	// Empty files are all alike, so one tells nothing about where another went.
	empty := githash.File(nil).ID
	for _, fork := range m.Forks {
		if _, isFile := m.Areas.Owner(fork.Path).(area.Files); !isFile {
			continue
		}
		switch mover, editor := sides(fork); {
		case fork.Base.IsFile() && fork.Base.ID != empty && !mover.Exists() && editor.IsFile() && editor != fork.Base:
			edited = append(edited, fork)
		case !fork.Base.Exists() && !editor.Exists() && mover.IsFile():
			arrivals[mover.ID] = append(arrivals[mover.ID], fork.Path)
		}
	}
	for _, fork := range edited {
		candidates := arrivals[fork.Base.ID]
		if i := destination(fork.Path, candidates); i >= 0 {
			_, edit := sides(fork)
			m.Set(candidates[i], edit)
			m.Set(fork.Path, workspace.Entry{})
			arrivals[fork.Base.ID] = slices.Delete(candidates, i, i+1)
		}
	}
}

// destination picks the new file that a vanished one became: the only candidate, or the
// only one of its name. With any doubt it returns -1, and the edit meets a deletion.
func destination(from string, candidates []string) int {
	if len(candidates) == 1 {
		return 0
	}
	sameName := func(candidate string) bool { return path.Base(candidate) == path.Base(from) }
	i := slices.IndexFunc(candidates, sameName)
	if i < 0 || slices.ContainsFunc(candidates[i+1:], sameName) {
		return -1
	}
	return i
}
