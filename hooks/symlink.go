package hooks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/coffer-sync/coffer/internal/fsutil"
)

type linkState int

const (
	absent linkState = iota
	linked
	occupied
)

func inspect(path, target string) linkState {
	destination, err := os.Readlink(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent
	case err == nil && (destination == target || fsutil.Resolve(path) == fsutil.Resolve(target)):
		return linked
	}
	return occupied
}

func makeLink(path, target string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// unlink removes path if it is still coffer's link, and can leave a copy of the target in its place.
func unlink(path, target string, keepCopy bool) error {
	staging := filepath.Join(filepath.Dir(path), ".coffer-copy-"+filepath.Base(path))
	if state := inspect(path, target); state == absent && keepCopy && fsutil.Exists(staging) {
		return os.Rename(staging, path) // a kill came between the last two steps below
	} else if state != linked {
		return nil
	}
	if !keepCopy || !fsutil.Exists(target) {
		return os.Remove(path)
	}
	if err := errors.Join(os.RemoveAll(staging), fsutil.CopyWhole(target, staging)); err != nil {
		return err
	}
	// A file replaces the link in one step; a folder cannot.
	if err := os.Rename(staging, path); err == nil {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.Rename(staging, path)
}
