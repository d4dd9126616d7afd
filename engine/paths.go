package engine

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coffer-sync/coffer/internal/fault"
)

// VaultPath turns what a person typed, such as knowledge/a.md or any file-system path
// that leads into a tree, into the path that the workspace uses.
func (v *Vault) VaultPath(typed string) (string, error) {
	cleaned := path.Clean(filepath.ToSlash(typed))
	if first, _, _ := strings.Cut(cleaned, "/"); slices.Contains(trees, first) {
		return norm.NFC.String(cleaned), nil
	}
	absolute, err := filepath.Abs(v.expandTilde(typed))
	if err != nil {
		return "", err
	}
	for _, tree := range trees {
		if inside, err := filepath.Rel(resolveLinks(v.path(tree)), resolveLinks(absolute)); err == nil && filepath.IsLocal(inside) {
			return norm.NFC.String(path.Join(tree, filepath.ToSlash(inside))), nil
		}
	}
	return "", errNotInVault(typed)
}

// resolveLinks follows the links in as much of a path as exists.
func resolveLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolveLinks(parent), filepath.Base(name))
	}
	return name
}

func errNotInVault(typed string) error {
	return fault.New(fault.NotFound, "%s is not in the vault", typed).WithHint("name a path under knowledge/, memory/ or skills/")
}
