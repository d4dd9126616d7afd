package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/coffer-sync/coffer/internal/githash"
)

const (
	maxTreeBytes  = 32 << 20
	maxCachedRows = 250_000
	// A forged tree can have a slash inside one name. It is held as NUL, which no real
	// name has, so that it cannot pass for a deeper path.
	slashInName = "\x00"
)

// Row is one name in a tree.
type Row struct {
	Name string
	Entry
}

func compareRows(a, b Row) int { return githash.Compare(a.Name, a.IsFolder(), b.Name, b.IsFolder()) }

// List returns the rows of a tree in git's order. The caller must not change them.
func (r *Repo) List(tree ID) ([]Row, error) {
	if tree.IsZero() {
		return nil, nil
	}
	if rows, ok := r.draftTrees[tree]; ok {
		return rows, nil
	}
	if rows, ok := r.trees[tree]; ok {
		return rows, nil
	}
	rows, err := r.readTree(tree)
	if err == nil {
		r.cacheTree(tree, rows)
	}
	return rows, err
}

func (r *Repo) readTree(id ID) ([]Row, error) {
	encoded, err := r.store.Read(id, maxTreeBytes)
	if errors.Is(err, ErrTooLarge) {
		return nil, invalidRemote("the listing of one folder is larger than %d MiB", maxTreeBytes>>20)
	} else if err != nil {
		return nil, err
	}
	var tree object.Tree
	if err := tree.Decode(encoded); err != nil {
		return nil, invalidRemote("tree %s is malformed: %w", id, err)
	}
	rows := make([]Row, len(tree.Entries))
	for i, entry := range tree.Entries {
		rows[i] = Row{strings.ReplaceAll(entry.Name, "/", slashInName), Entry{Mode: entry.Mode, ID: entry.Hash}}
	}
	if !slices.IsSortedFunc(rows, compareRows) {
		slices.SortStableFunc(rows, compareRows)
	}
	return withoutRepeats(rows), nil
}

// withoutRepeats leaves one row of each name that a forged tree repeats. A folder goes before a
// file, as the two would look like a clash that a person must settle.
func withoutRepeats(rows []Row) []Row {
	rows = slices.CompactFunc(rows, func(a, b Row) bool { return compareRows(a, b) == 0 })
	shadowed := map[string]bool{}
	for _, row := range rows {
		if row.IsFolder() && findRow(rows, row.Name, false).Exists() {
			shadowed[row.Name] = true
		}
	}
	return slices.DeleteFunc(rows, func(row Row) bool { return !row.IsFolder() && shadowed[row.Name] })
}

func (r *Repo) cacheTree(id ID, rows []Row) {
	if r.cachedRows += len(rows) + 1; r.cachedRows > maxCachedRows {
		clear(r.trees)
		r.cachedRows = len(rows)
	}
	r.trees[id] = rows
}

func findRow(rows []Row, name string, isFolder bool) Entry {
	i, found := slices.BinarySearchFunc(rows, name, func(row Row, name string) int {
		return githash.Compare(row.Name, row.IsFolder(), name, isFolder)
	})
	if !found {
		return Entry{}
	}
	return rows[i].Entry
}

// Folder returns the tree at path, or the zero ID if no folder is there.
func (r *Repo) Folder(tree ID, path string) (ID, error) {
	for name := range strings.SplitSeq(path, "/") {
		rows, err := r.List(tree)
		if err != nil {
			return ID{}, fmt.Errorf("reading %s: %w", path, err)
		}
		tree = findRow(rows, name, true).ID
	}
	return tree, nil
}

// File returns what a tree holds at path. A folder counts as absent.
func (r *Repo) File(tree ID, path string) (entry Entry, err error) {
	slash := strings.LastIndexByte(path, '/')
	if slash >= 0 {
		if tree, err = r.Folder(tree, path[:slash]); err != nil {
			return Entry{}, err
		}
	}
	rows, err := r.List(tree)
	return findRow(rows, path[slash+1:], false), err
}
