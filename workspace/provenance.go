package workspace

import (
	"slices"
	"strings"
)

// FileAt returns what a commit holds at path.
func (r *Repo) FileAt(commit ID, path string) (Entry, error) {
	tree, err := r.TreeOf(commit)
	if err != nil {
		return Entry{}, err
	}
	return r.File(tree, path)
}

// Writer returns the commit that gave path the version it has at head, be that a
// deletion. Merges, and joins and squashes whose replaced head is still here, are looked
// through. Of several writers the newest counts; a path that never existed has the empty commit.
func (r *Repo) Writer(head ID, path string) (*Commit, error) {
	newest := &Commit{}
	seen := map[ID]bool{}
	for stack := []ID{head}; len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[id] {
			continue
		}
		seen[id] = true
		commit, err := r.ReadCommit(id)
		if err != nil {
			return nil, err
		}
		sources, wrote, err := r.sources(commit, path)
		if err != nil {
			return nil, err
		}
		if wrote && commit.Time.After(newest.Time) {
			newest = commit
		}
		stack = append(stack, sources...)
	}
	return newest, nil
}

// sources returns the commits from which c has its version of path, or reports that c wrote it.
func (r *Repo) sources(c *Commit, path string) (sources []ID, wrote bool, err error) {
	version, err := r.File(c.Tree, path)
	if err != nil {
		return nil, false, err
	}
	candidates := c.Parents
	if here, err := r.HasCommit(c.Replaces); err != nil {
		return nil, false, err
	} else if here && !c.Replaces.IsZero() {
		candidates = append(slices.Clone(candidates), c.Replaces)
	}
	for _, candidate := range candidates {
		if theirs, err := r.FileAt(candidate, path); err != nil {
			return nil, false, err
		} else if theirs == version {
			sources = append(sources, candidate)
		}
	}
	switch {
	case len(sources) > 0:
		return sources, false, nil
	case len(c.Parents) > 1:
		return c.Parents, false, nil // a merge combined both sides' edits
	}
	return nil, version.Exists() || len(candidates) > 0, nil
}

// WasCombined reports whether a merge combined two edits of path on the way from the version since to any of heads.
func (r *Repo) WasCombined(heads []ID, path string, since Entry) (bool, error) {
	seen := map[ID]bool{}
	for stack := slices.Clone(heads); len(stack) > 0; {
		commit, err := r.ReadCommit(stack[len(stack)-1])
		if stack = stack[:len(stack)-1]; err != nil {
			return false, err
		}
		version, err := r.File(commit.Tree, path)
		if err != nil {
			return false, err
		}
		if seen[commit.ID] || version == since || !version.Exists() {
			continue
		}
		seen[commit.ID] = true
		combined := len(commit.Parents) > 1
		for _, parent := range commit.Parents {
			theirs, err := r.FileAt(parent, path)
			if combined = combined && theirs != version; err != nil {
				return false, err
			}
		}
		if stack = append(stack, commit.Parents...); combined {
			return true, nil
		}
	}
	return false, nil
}

// Replaced returns the heads, still here, that the joins and squashes behind head stand in for, and those behind them.
func (r *Repo) Replaced(head ID) (replaced []ID, err error) {
	for next := []ID{head}; len(next) > 0 && err == nil; {
		heads := next
		next = nil
		err = r.Walk(heads, func(c *Commit) (bool, error) {
			here, err := r.HasCommit(c.Replaces)
			if here && !c.Replaces.IsZero() && !slices.Contains(replaced, c.Replaces) {
				replaced, next = append(replaced, c.Replaces), append(next, c.Replaces)
			}
			return true, err
		})
	}
	return replaced, err
}

// EverHeld reports, by path, which of the versions some commit in the history of heads holds.
// One walk serves them all, and reads no folder twice.
func (r *Repo) EverHeld(heads []ID, versions []Edit) (map[string]bool, error) {
	held := map[string]bool{}
	if len(versions) == 0 {
		return held, nil
	}
	root := newSought()
	for _, version := range versions {
		root.add(version)
	}
	err := r.Walk(heads, func(c *Commit) (bool, error) {
		err := r.search(root, c.Tree, held)
		return len(held) < len(versions), err
	})
	return held, err
}

// sought is a folder's part of the versions that EverHeld looks for.
type sought struct {
	files    map[string]Edit
	folders  map[string]*sought
	searched map[ID]bool
}

func newSought() *sought {
	return &sought{files: map[string]Edit{}, folders: map[string]*sought{}, searched: map[ID]bool{}}
}

func (s *sought) add(version Edit) {
	names := strings.Split(version.Path, "/")
	for _, name := range names[:len(names)-1] {
		if s.folders[name] == nil {
			s.folders[name] = newSought()
		}
		s = s.folders[name]
	}
	s.files[names[len(names)-1]] = version
}

func (r *Repo) search(s *sought, tree ID, held map[string]bool) error {
	if s.searched[tree] {
		return nil
	}
	s.searched[tree] = true
	rows, err := r.List(tree)
	if err != nil {
		return err
	}
	for name, version := range s.files {
		if findRow(rows, name, false) == version.Entry {
			held[version.Path] = true
			delete(s.files, name)
		}
	}
	for name, folder := range s.folders {
		if err := r.search(folder, findRow(rows, name, true).ID, held); err != nil {
			return err
		}
	}
	return nil
}
