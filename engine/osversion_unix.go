//go:build unix

package engine

import "golang.org/x/sys/unix"

func osVersion() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return ""
	}
	return unix.ByteSliceToString(name.Release[:])
}
