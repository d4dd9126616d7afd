package hooks

// writable cannot be told from a folder's mode on Windows; a failed write says so later.
func writable(string) bool { return true }
