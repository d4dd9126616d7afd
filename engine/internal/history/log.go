package history

import (
	"slices"

	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/workspace"
)

// Filter narrows a log.
type Filter struct {
	// Path is a file, a folder, or a resource with its belongings; empty means everything.
	Path string
	// Deleted keeps only the deletions of what is still gone.
	Deleted bool
	Limit   int
}

// Entry is a commit with the changes of it that pass a Filter.
type Entry struct {
	*workspace.Commit
	Changes []workspace.Change
}

// Log lists the commits that changed content, newest first.
func (p Past) Log(filter Filter) (entries []Entry, err error) {
	head, err := p.Repo.TreeOf(p.Heads[0])
	if err != nil {
		return nil, err
	}
	paths := append(p.Areas.Belongings(filter.Path), filter.Path)
	err = p.Repo.Walk(p.Heads, func(c *workspace.Commit) (bool, error) {
		// The commits that a join or a squash stands in for tell it better, where they are still here.
		if replaced := !c.Replaces.IsZero() && slices.Contains(p.Heads, c.Replaces); replaced {
			return true, nil
		}
		if touches, err := p.touchesAny(c, paths); err != nil || !touches {
			return true, err
		}
		changes, err := p.changesBy(c)
		changes = slices.DeleteFunc(changes, func(change workspace.Change) bool {
			asked := slices.ContainsFunc(paths, func(path string) bool { return path == "" || names.Within(change.Path, path) })
			if !asked || filter.Deleted && change.To.Exists() {
				return true
			}
			now, _ := p.Repo.File(head, change.Path) // the head has been read
			return filter.Deleted && now.Exists()
		})
		if len(changes) > 0 {
			entries = append(entries, Entry{c, changes})
		}
		return filter.Limit <= 0 || len(entries) < filter.Limit, err
	})
	return entries, err
}

func (p Past) touchesAny(c *workspace.Commit, paths []string) (bool, error) {
	for _, path := range paths {
		if touches, err := p.touches(c, path); err != nil || touches {
			return touches, err
		}
	}
	return false, nil
}

// touches spares the whole difference of a commit that leaves path alone.
func (p Past) touches(c *workspace.Commit, path string) (bool, error) {
	if path == "" || len(c.Parents) == 0 {
		return true, nil
	}
	before, err := p.Repo.TreeOf(c.Parents[0])
	if err != nil {
		return false, err
	}
	var files [2]workspace.Entry
	var folders [2]workspace.ID
	for i, tree := range []workspace.ID{before, c.Tree} {
		if files[i], err = p.Repo.File(tree, path); err == nil {
			folders[i], err = p.Repo.Folder(tree, path)
		}
		if err != nil {
			return false, err
		}
	}
	return files[0] != files[1] || folders[0] != folders[1], nil
}

// Winner returns the version that a conflict was settled for.
func (p Past) Winner(conflict workspace.Conflict) (workspace.Entry, error) {
	settled, err := p.first(func(c *workspace.Commit) (bool, error) {
		return slices.ContainsFunc(c.Conflicts, func(other workspace.Conflict) bool { return other.ID() == conflict.ID() }), nil
	})
	if err != nil {
		return workspace.Entry{}, err
	} else if settled == nil {
		return p.Repo.FileAt(p.Heads[0], conflict.Path) // that history went with a lost workspace
	}
	return p.Repo.File(settled.Tree, conflict.Path)
}
