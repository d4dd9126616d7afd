package adopt

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/durable"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/resources"
)

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// SameContent reports whether two files, or what would be synced of two folders, are alike.
func SameContent(a, b string) bool {
	if !fsutil.IsFolder(a) || !fsutil.IsFolder(b) {
		return fsutil.SameBytes(a, b)
	}
	first, firstErr := (&livetree.Tree{Root: a}).Scan(context.Background(), livetree.ScanOptions{ReadOnly: true})
	second, secondErr := (&livetree.Tree{Root: b}).Scan(context.Background(), livetree.ScanOptions{ReadOnly: true})
	return firstErr == nil && secondErr == nil && first.Root.ID == second.Root.ID
}

// Backup is a folder that only the user can read, in which things keep their paths from the home.
type Backup struct{ Dir, Home string }

func (b Backup) place(path string) string {
	if home := fsutil.Resolve(b.Home); fsutil.Within(path, home) {
		path = strings.TrimPrefix(path, home)
	} else if fsutil.Within(path, b.Home) {
		path = strings.TrimPrefix(path, b.Home)
	} else {
		path = filepath.Join("elsewhere", strings.TrimPrefix(path, filepath.VolumeName(path)))
	}
	return filepath.Join(b.Dir, path)
}

// Copy saves what is at path, if anything is and it has not been saved yet.
func (b Backup) Copy(path string) error {
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	if fsutil.Exists(b.place(path)) {
		return nil
	}
	if err := fsutil.CopyWhole(path, b.place(path)); err != nil {
		return err
	}
	return makePrivate(b.place(path))
}

// take moves what is at path into the backup.
func (b Backup) take(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := fsutil.Move(path, b.place(path)); err != nil {
		return err
	}
	return makePrivate(b.place(path))
}

func makePrivate(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(path, 0o600|info.Mode()&0o100)
	})
}

// MoveFiles gives the vault the steps' files, and clears their old places for links. One failure does not stop the rest.
func MoveFiles(steps []Step, backup Backup) (failures []error) {
	var order []resources.Ref
	copies := map[resources.Ref][]Step{}
	for _, step := range steps {
		if step.Target == "" {
			continue
		}
		if copies[step.Ref] = append(copies[step.Ref], step); len(copies[step.Ref]) == 1 {
			order = append(order, step.Ref)
		}
	}
	for _, ref := range order {
		if err := moveCopies(copies[ref], backup); err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

// moveCopies moves every agent's copy of one thing. The vault gets its own first, and nothing is deleted, so a kill loses nothing.
func moveCopies(steps []Step, backup Backup) error {
	for _, step := range steps {
		if err := step.fillVault(backup); err != nil {
			return err
		}
	}
	// One agent's copy may be a link to another's. It goes first, for once it dangled no later adoption would find it.
	for _, step := range slices.Backward(steps) {
		if err := backup.take(step.Path); err != nil {
			return err
		}
		if err := durable.SyncFolder(filepath.Dir(step.Path)); err != nil {
			return err
		}
	}
	return nil
}

func (s Step) fillVault(backup Backup) error {
	switch {
	case s.Action == Link:
		return os.MkdirAll(filepath.Dir(s.Path), 0o755)
	case fsutil.IsFolder(s.Path) && fsutil.IsFolder(s.Target) && (s.Kind == resources.Link || s.Action == Same):
		// A skill is one whole. A linked folder, such as a memory, gains the files that only this machine has.
		return mergeFolder(s.Path, s.Target, s.Writes(), backup)
	case s.Writes():
		return replace(s.Path, s.Target, backup)
	}
	return nil
}

func replace(from, to string, backup Backup) error {
	if err := backup.take(to); err != nil {
		return err
	}
	return fsutil.CopyWhole(from, to)
}

func mergeFolder(from, to string, preferLocal bool, backup Backup) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		ours, theirs := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch _, missing := os.Lstat(theirs); {
		case err != nil:
		case isLink(ours):
			if destination, _ := os.Readlink(ours); missing != nil {
				err = os.Symlink(destination, theirs)
			}
		case missing != nil:
			err = fsutil.CopyWhole(ours, theirs)
		case entry.Name() == ".git": // two repositories cannot be mixed file by file
		case fsutil.IsFolder(ours) && fsutil.IsFolder(theirs):
			err = mergeFolder(ours, theirs, preferLocal, backup)
		case preferLocal && !SameContent(ours, theirs):
			err = replace(ours, theirs, backup)
		}
	}
	return err
}
