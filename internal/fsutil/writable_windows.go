package fsutil

// Writable cannot be told from a folder's mode on Windows; a failed write says so later.
func Writable(string) bool { return true }
