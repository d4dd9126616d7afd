package names

// The vault's three trees.
const (
	Knowledge = "knowledge"
	Memory    = "memory"
	Skills    = "skills"
)

// Trees lists the vault's trees, sorted.
func Trees() []string { return []string{Knowledge, Memory, Skills} }

// Within reports whether path is folder or lies under it.
func Within(path, folder string) bool {
	return len(path) >= len(folder) && path[:len(folder)] == folder && (len(path) == len(folder) || path[len(folder)] == '/')
}
