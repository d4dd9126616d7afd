//go:build unix

package fsutil

import "golang.org/x/sys/unix"

// Writable reports whether this user may make files in a folder.
func Writable(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }
