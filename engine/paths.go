package engine

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/fsutil"
)

// VaultPath turns what a person typed, such as knowledge/a.md or any file-system path
// that leads into a tree, or a ref such as mcp_server:github or credential:github/token, into the path that the workspace uses.
func (v *Vault) VaultPath(typed string) (string, error) {
	if path, ok := pathOfRef(typed); ok {
		return path, nil
	}
	return v.TreePath(typed)
}

// TreePath is VaultPath for a file or folder, which a ref is not.
func (v *Vault) TreePath(typed string) (string, error) {
	cleaned := path.Clean(filepath.ToSlash(typed))
	if first, _, _ := strings.Cut(cleaned, "/"); slices.Contains(trees, first) {
		return norm.NFC.String(cleaned), nil
	}
	absolute, err := filepath.Abs(v.expandTilde(typed))
	if err != nil {
		return "", err
	}
	for _, tree := range trees {
		if inside, err := filepath.Rel(fsutil.Resolve(v.path(tree)), fsutil.Resolve(absolute)); err == nil && filepath.IsLocal(inside) {
			return norm.NFC.String(path.Join(tree, filepath.ToSlash(inside))), nil
		}
	}
	return "", errNotInVault(typed)
}

func errNotInVault(typed string) error {
	return fault.New(fault.NotFound, "%s is not in the vault", typed).WithHint("name a path under knowledge/, memory/ or skills/, or a resource as KIND:NAME")
}

func (v *Vault) expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return v.opts.Home + rest
	}
	return path
}
