package livetree

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	canSyncDisk     = false
	renameNoReplace = unix.RENAME_EXCL
	renameExchange  = unix.RENAME_SWAP

	openNoFollowAny = 0x20000000 // O_NOFOLLOW_ANY, since macOS 11
)

func renameWith(from int, name string, to int, newName string, flag uint32) error {
	return unix.RenameatxNp(from, name, to, newName, flag)
}

// names lists the whole folder, or fails. It goes through os, because unix.ReadDirent
// starts over for each buffer here, and loses entries if the folder changes meanwhile.
func (d dir) names() ([]string, error) {
	file, err := d.openFile(".", dirFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

func (d dir) syncDisk() error { return errors.ErrUnsupported }

// syncDrive empties the drive's own cache, which fsync does not. Network disks have no such call.
func (d dir) syncDrive() error {
	err := call("sync", ".", func() error {
		_, err := unix.FcntlInt(uintptr(d.fd), unix.F_FULLFSYNC, 0)
		return err
	})
	if errors.Is(err, unix.ENOTTY) {
		return nil
	}
	return ignoreUnsupported(err)
}

// openWithoutLinks is a shortcut that opens a path in one call, if no part of it is a link.
func openWithoutLinks(path string) (*os.File, bool) {
	fd, err := openAt(unix.AT_FDCWD, path, readFlags|openNoFollowAny, 0)
	if err != nil {
		return nil, false
	}
	return os.NewFile(uintptr(fd), path), true
}
