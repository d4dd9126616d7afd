package livetree

import (
	"errors"
	"io/fs"

	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/githash"
)

// site is an open folder in which files are changed. Its methods take names as spelled on disk,
// and are safe against an edit or a kill between any two of their steps.
type site struct {
	tree    *Tree
	dir     dir
	path    string
	rescued *[]string
}

// remove deletes a file if it is the version seen.
func (s site) remove(name string, seen githash.Entry) error {
	slot, err := s.newSlot(seen, githash.Entry{})
	if err != nil {
		return err
	}
	defer slot.close()
	if err := s.dir.move(name, slot.dir, name); err != nil {
		return fsutil.IgnoreMissing(err)
	}
	return slot.settle(name)
}

// replace puts temp, which holds want, in the place of a file if that is the version seen.
func (s site) replace(name, temp string, seen, want githash.Entry) error {
	slot, err := s.newSlot(seen, want)
	if err != nil {
		return err
	}
	defer slot.close()
	if err := s.dir.move(temp, slot.dir, name); err != nil {
		return err
	}
	err = slot.dir.exchange(name, s.dir)
	if err == nil {
		return slot.settle(name)
	}
	if undoErr := slot.dir.move(name, s.dir, temp); undoErr != nil {
		return undoErr
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return s.replaceInTwoSteps(slot, name, temp)
	}
	return err
}

// replaceInTwoSteps serves disks that cannot exchange two files. The name is vacant for a moment.
func (s site) replaceInTwoSteps(slot *slot, name, temp string) error {
	if err := s.dir.move(name, slot.dir, name); err != nil {
		return err
	}
	moveErr := s.dir.moveToVacant(temp, s.dir, name)
	settleErr := slot.settle(name)
	switch {
	case errors.Is(moveErr, fs.ErrExist):
		return ErrChanged
	case moveErr != nil:
		return moveErr
	}
	return settleErr
}

// respell changes the case of a name. It takes two renames, because a disk that ignores case
// may treat one as nothing to do; after a kill between them, settling the slot does the second.
func (s site) respell(from, to string) error {
	slot, err := s.newSlot(githash.Entry{}, githash.Entry{})
	if err != nil {
		return err
	}
	defer slot.close()
	if err := s.dir.move(from, slot.dir, to); err != nil {
		return err
	}
	return slot.dir.moveToVacant(to, s.dir, to)
}

// moveIfVacant is the last resort of a disk that cannot rename without replacing.
// Something created between the look and the rename would be replaced.
func moveIfVacant(from dir, name string, to dir, newName string) error {
	if _, err := to.stat(newName); err == nil {
		return &fs.PathError{Op: "rename", Path: newName, Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return from.move(name, to, newName)
}
