package history

import (
	"context"
	"path"
	"slices"

	"github.com/coffer-sync/coffer/engine/internal/merge"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/workspace"
)

// Previous returns the edits that take a file back one version, or that bring back what
// a folder lost in its latest deletion.
func (p Past) Previous(path string) ([]workspace.Edit, error) {
	head, err := p.Repo.TreeOf(p.Heads[0])
	if err != nil {
		return nil, err
	}
	if folder, err := p.Repo.Folder(head, path); err != nil {
		return nil, err
	} else if folder.IsZero() {
		if file, err := p.previousVersion(head, path); err != nil {
			return nil, err
		} else if file.IsFile() {
			belongings, err := p.lostWith(head, path)
			return append(belongings, workspace.Edit{Path: path, Entry: file}), err
		}
	}
	var edits []workspace.Edit
	_, err = p.first(func(c *workspace.Commit) (found bool, err error) {
		edits, err = p.lostFrom(c, head, func(lost string) bool { return lost != path && names.Within(lost, path) })
		return len(edits) > 0, err
	})
	return edits, err
}

// previousVersion returns what the file's present version, or its deletion, replaced. The search
// starts at that change: a newer commit of a machine that was behind holds a staler version.
func (p Past) previousVersion(head workspace.ID, path string) (previous workspace.Entry, err error) {
	current, err := p.Repo.File(head, path)
	if err != nil {
		return previous, err
	}
	writer, err := p.Repo.Writer(p.Heads[0], path)
	if err != nil {
		return previous, err
	}
	differs := func(c *workspace.Commit) (bool, error) {
		file, err := p.Repo.File(c.Tree, path)
		if file.IsFile() && file != current {
			previous = file
		}
		return previous.IsFile(), err
	}
	if found, err := (Past{Repo: p.Repo, Heads: []workspace.ID{writer.ID}}).first(differs); err != nil || found != nil {
		return previous, err
	}
	_, err = p.first(differs)
	return previous, err
}

// lostWith returns what was deleted along with a resource that head lacks. Without it a
// skill would come back with no files, and a server with its disabled tools turned on.
func (p Past) lostWith(head workspace.ID, document string) ([]workspace.Edit, error) {
	belongings := p.Areas.Belongings(document)
	if now, err := p.Repo.File(head, document); err != nil || now.Exists() || len(belongings) == 0 {
		return nil, err
	}
	remover, err := p.Repo.Writer(p.Heads[0], document)
	if err != nil {
		return nil, err
	}
	return p.lostFrom(remover, head, func(lost string) bool {
		return slices.ContainsFunc(belongings, func(belonging string) bool { return names.Within(lost, belonging) })
	})
}

// lostFrom returns the wanted files that a commit deleted and head still lacks.
func (p Past) lostFrom(c *workspace.Commit, head workspace.ID, wanted func(path string) bool) ([]workspace.Edit, error) {
	changes, err := p.changesBy(c)
	if err != nil {
		return nil, err
	}
	var lost []workspace.Edit
	for _, change := range changes {
		if change.To.Exists() || !wanted(change.Path) {
			continue
		}
		if now, err := p.Repo.File(head, change.Path); err != nil {
			return nil, err
		} else if !now.Exists() {
			lost = append(lost, workspace.Edit{Path: change.Path, Entry: change.From})
		}
	}
	return lost, nil
}

// Unblocked leaves out the edits that would replace a folder of the head by a file, or a file
// by a folder, as that deletes later work. It returns the paths that are in their way.
func (p Past) Unblocked(edits []workspace.Edit) (free []workspace.Edit, obstacles []string, err error) {
	head, err := p.Repo.TreeOf(p.Heads[0])
	if err != nil {
		return nil, nil, err
	}
	for _, edit := range edits {
		if obstacle, err := p.obstacle(head, edit.Path); err != nil {
			return nil, nil, err
		} else if obstacle == "" {
			free = append(free, edit)
		} else if !slices.Contains(obstacles, obstacle) {
			obstacles = append(obstacles, obstacle)
		}
	}
	return free, obstacles, nil
}

func (p Past) obstacle(head workspace.ID, file string) (string, error) {
	if folder, err := p.Repo.Folder(head, file); err != nil || !folder.IsZero() {
		return file, err
	}
	for above := path.Dir(file); above != "."; above = path.Dir(above) {
		if entry, err := p.Repo.File(head, above); err != nil || entry.Exists() {
			return above, err
		}
	}
	return "", nil
}

// CheckUndoable refuses a commit that has no single state before it.
func CheckUndoable(c *workspace.Commit) error {
	if len(c.Parents) == 0 || merge.IsMerge(c) {
		return fault.New(fault.Usage, "commit %s joins or merges machines, and is not a change to undo", ShortID(c.ID)).
			WithHint("pick a commit from `coffer sync log`")
	}
	return nil
}

// Undo returns the edits that take a commit's changes out of head, and the paths where a later edit stays instead.
func Undo(ctx context.Context, rules merge.Rules, head workspace.ID, c *workspace.Commit) (edits []workspace.Edit, kept []string, err error) {
	present, err := rules.Repo.TreeOf(head)
	if err != nil {
		return nil, nil, err
	}
	merged, err := rules.Reverse(ctx, c, present)
	if err != nil {
		return nil, nil, err
	}
	for _, conflict := range merged.Conflicts {
		if rules.Areas.IsContent(conflict.Path) {
			kept = append(kept, conflict.Path)
		}
	}
	changes, err := rules.Repo.Diff(present, merged.Tree)
	return asEdits(rules.Areas.Content(changes)), kept, err
}
