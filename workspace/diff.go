package workspace

import "cmp"

// Change is the difference between two trees at one path, which is never a folder.
type Change struct {
	Path     string
	From, To Entry
}

// Diff lists what differs between two trees, sorted by path. Equal folders are skipped by id.
func (r *Repo) Diff(from, to ID) ([]Change, error) { return r.diffUnder("", from, to) }

// diffUnder measures first, because Admit sees only the remote's head and not its history.
func (r *Repo) diffUnder(prefix string, from, to ID) ([]Change, error) {
	if err := cmp.Or(r.checkGrowth(from, to), r.checkGrowth(to, from)); err != nil {
		return nil, err
	}
	var changes []Change
	err := r.diff(prefix, from, to, &changes)
	return changes, err
}

// DiffCommits is Diff for the trees of two commits.
func (r *Repo) DiffCommits(from, to ID) ([]Change, error) {
	before, err := r.TreeOf(from)
	if err != nil {
		return nil, err
	}
	after, err := r.TreeOf(to)
	if err != nil {
		return nil, err
	}
	return r.Diff(before, after)
}

// Files lists every file of the folder at path in tree, as additions.
func (r *Repo) Files(tree ID, path string) ([]Change, error) {
	folder, err := r.Folder(tree, path)
	if err != nil {
		return nil, err
	}
	return r.diffUnder(path+"/", ID{}, folder)
}

func (r *Repo) diff(prefix string, from, to ID, changes *[]Change) error {
	return r.differingRows(from, to, func(name string, before, after Entry) error {
		if before.IsFolder() || after.IsFolder() {
			return r.diff(prefix+name+"/", before.ID, after.ID, changes)
		}
		*changes = append(*changes, Change{prefix + name, before, after})
		return nil
	})
}

// differingRows visits the rows that differ. A file and a folder of one name are two rows.
func (r *Repo) differingRows(from, to ID, visit func(name string, before, after Entry) error) error {
	if from == to {
		return nil
	}
	before, err := r.List(from)
	if err != nil {
		return err
	}
	after, err := r.List(to)
	for err == nil && len(before)+len(after) > 0 {
		switch {
		case len(after) == 0, len(before) > 0 && compareRows(before[0], after[0]) < 0:
			err = visit(before[0].Name, before[0].Entry, Entry{})
			before = before[1:]
		case len(before) == 0, compareRows(before[0], after[0]) > 0:
			err = visit(after[0].Name, Entry{}, after[0].Entry)
			after = after[1:]
		default:
			if before[0].Entry != after[0].Entry {
				err = visit(after[0].Name, before[0].Entry, after[0].Entry)
			}
			before, after = before[1:], after[1:]
		}
	}
	return err
}
