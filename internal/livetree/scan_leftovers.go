package livetree

import (
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/fsutil"
)

// listSettled lists the folder, after dealing with whatever a killed batch left in it.
func (f *folderScan) listSettled() (err error) {
	if f.list, err = list(f.dir); err != nil || len(f.list.leftovers) == 0 {
		return err
	}
	if !f.opts.ReadOnly {
		f.settleLeftovers()
		if f.list, err = list(f.dir); err != nil {
			return err
		}
	}
	for _, name := range f.list.leftovers {
		if err := f.hideLeftover(name); err != nil {
			return err
		}
	}
	return nil
}

// settleLeftovers does what it can; whatever fails is still there when the folder is listed again.
func (f *folderScan) settleLeftovers() {
	var rescued []string
	at := site{tree: f.tree, dir: f.dir, path: f.path, rescued: &rescued}
	for _, name := range f.list.leftovers {
		if strings.HasPrefix(name, slotPrefix) {
			at.settleLeftover(name)
		} else if st, err := f.dir.stat(name); err == nil && st.mode.IsRegular() {
			_ = f.dir.remove(name)
		}
	}
	f.noteRescued(rescued)
}

// hideLeftover skips the files that an unsettled slot may hold the true version of.
// Something that only has a leftover's name is skipped itself.
func (f *folderScan) hideLeftover(name string) error {
	st, err := f.dir.stat(name)
	isSlot := strings.HasPrefix(name, slotPrefix)
	switch {
	case err != nil:
		return fsutil.IgnoreMissing(err)
	case isSlot && st.mode.IsDir():
		return fsutil.IgnoreMissing(f.hideSlot(name))
	case isSlot || !st.mode.IsRegular():
		f.skip(join(f.path, name), reasonOwnName)
	}
	return nil
}

func (f *folderScan) hideSlot(slotName string) error {
	d, err := f.dir.openDir(slotName)
	if err != nil {
		return err
	}
	defer d.close()
	held, err := d.names()
	for _, spelling := range held {
		name := toNFC(spelling)
		if f.opts.ReadOnly && f.list.has(name) {
			continue // nothing looks deleted, and a real scan will settle it
		}
		f.skip(join(f.path, name), reasonInterrupted)
		f.list.names = slices.DeleteFunc(f.list.names, func(listed string) bool { return listed == name })
		if name == ignoreFile {
			return &SkipError{"its " + ignoreFile + " cannot be used (" + reasonInterrupted + ")"}
		}
	}
	return err
}
