// Package livetree reads and writes one folder tree that a person is using at the same time.
//
// [Tree.Scan] describes the tree in git's terms and names whatever it leaves out, so that
// nothing unreadable or ignored looks deleted. A [Batch] changes a file only if it is still
// the version that the caller saw, and a scan settles whatever a killed batch left behind.
// The caller must not run a batch and a writing scan of one tree at the same time.
//
// Paths are slash-separated, relative to the root and in Unicode form NFC; a name on disk
// keeps its own spelling. No symbolic link below the root is ever followed.
package livetree

import (
	"io/fs"
	"runtime"
	"strings"
	"sync"

	"github.com/coffer-sync/coffer/internal/githash"
)

// Tree is a folder on this machine. It must not be copied after first use.
type Tree struct {
	Root         string // absolute; may itself be a symbolic link
	MaxFileBytes int64  // larger files are skipped; zero means no limit
	RescueDir    string // outside the tree; receives versions that have nowhere else to go

	execBit struct {
		sync.Mutex
		probed, kept bool
	}
}

// KeepsExecBit reports whether the tree's disk stores an executable bit for each file.
// While the root cannot be written to, it assumes so, and probes again on the next call.
func (t *Tree) KeepsExecBit() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	t.execBit.Lock()
	defer t.execBit.Unlock()
	if !t.execBit.probed {
		kept, err := probeExecBit(t.Root)
		if err != nil {
			return true
		}
		t.execBit.probed, t.execBit.kept = true, kept
	}
	return t.execBit.kept
}

func probeExecBit(root string) (bool, error) {
	d, err := openRoot(root)
	if err != nil {
		return false, err
	}
	defer d.close()
	name := newTempName()
	file, err := d.create(name, 0o600)
	if err != nil {
		return false, err
	}
	defer func() { _ = d.remove(name) }()
	defer file.Close()
	for _, perm := range []fs.FileMode{0o700, 0o600} {
		if file.Chmod(perm) != nil {
			return false, nil
		}
		if st, err := stampOf(file); err != nil || st.mode&ownerExec != perm&ownerExec {
			return false, err
		}
	}
	return true, nil
}

// same reports whether two versions are one, as far as this disk can tell.
func (t *Tree) same(a, b githash.Entry) bool {
	return a == b || a.ID == b.ID && a.IsFile() && b.IsFile() && !t.KeepsExecBit()
}

// refusal says why something that is not a folder cannot be synced, or is empty.
func (t *Tree) refusal(st stamp) Reason {
	if !st.mode.IsRegular() {
		return irregular(st.mode)
	}
	if t.MaxFileBytes > 0 && st.size > t.MaxFileBytes {
		return tooLarge(t.MaxFileBytes)
	}
	return ""
}

func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// split returns the folder of a path, which is empty for the root, and its last name.
func split(path string) (folder, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

func components(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(path, "/")
}
