package names

// The vault's three trees.
const (
	Knowledge = "knowledge"
	Memory    = "memory"
	Skills    = "skills"
)

// Trees lists the vault's trees, sorted.
func Trees() []string { return []string{Knowledge, Memory, Skills} }
