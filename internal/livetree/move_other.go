//go:build !linux && !darwin && !windows

package livetree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// moveToVacant renames, or fails with fs.ErrExist if the new name is taken.
func (d dir) moveToVacant(name string, to dir, newName string) error {
	switch err := os.Link(filepath.Join(d.path, name), filepath.Join(to.path, newName)); {
	case err == nil:
		return d.remove(name)
	case errors.Is(err, fs.ErrExist):
		return err
	}
	return moveIfVacant(d, name, to, newName)
}
