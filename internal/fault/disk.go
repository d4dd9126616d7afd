package fault

import (
	"errors"
	"io/fs"
	"syscall"
)

// Unwritable is the Error for a disk that is full or a folder that is read-only.
func Unwritable(format string, args ...any) *Error {
	return New(WriteFailed, format, args...).
		WithHint("nothing is lost; free some space or make the folder writable, then try again")
}

// fromSystem gives a hint to the failures that any write can meet.
func fromSystem(err error) *Error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EROFS):
		// One cause is often joined with the failures that it brought about.
		if first, ok := errors.AsType[*fs.PathError](err); ok {
			return Unwritable("cannot write %s: %w", first.Path, first.Err).Because(err)
		}
		return Unwritable("%w", err)
	case errors.Is(err, fs.ErrPermission):
		return New(Failed, "%w", err).WithHint("check the owner and the permissions of that path and its folder, then try again")
	}
	return New(Failed, "%w", err)
}
