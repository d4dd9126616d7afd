package device

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/livetree"
)

// listGaps notes all that keeps a manifest from being complete, apart from the files that it lists or once listed.
func (v *visit) listGaps(s *survey, view *engine.Files, files []engine.File) {
	if len(view.Held()) > 0 {
		s.lacks(unreadableFolder)
	}
	for _, skip := range view.Skipped() {
		s.lacks(v.reasonFor(skip))
	}
	if largestFolder(files) > v.limits.FolderEntries {
		s.lacks(directoryLimit)
	}
}

// largestFolder counts the entries of the folder that has the most.
func largestFolder(files []engine.File) (largest int) {
	sizes := map[string]int{}
	for _, file := range files {
		// A folder is an entry of its parent from its first file on.
		for folder := path.Dir(file.Path); folder != "."; folder = path.Dir(folder) {
			sizes[folder]++
			if largest = max(largest, sizes[folder]); sizes[folder] > 1 {
				break
			}
		}
	}
	return largest
}

// reasonFor is empty for what the protocol leaves out in any case, such as a link or an ignored file.
func (v *visit) reasonFor(skip engine.SkipError) string {
	why := livetree.Reason(skip.Reason)
	if why == livetree.Ignored || pathProblem(skip.Path) != "" {
		return ""
	}
	switch info, err := v.lstat(skip.Path); {
	case why == livetree.Vanished || why == livetree.Unsteady || errors.Is(err, fs.ErrNotExist):
		return filesChanged
	case !strings.Contains(skip.Path, "/") || err == nil && info.IsDir():
		return unreadableFolder
	case err != nil:
		return unreadableFile
	case !info.Mode().IsRegular():
		return ""
	case info.Size() > v.vaultFileBytes:
		return fileTooLarge
	}
	return unreadableFile
}

// isSkippedForSize reports whether the vault's own limit keeps a file out of the view.
func (v *visit) isSkippedForSize(view *engine.Files, name string) bool {
	return slices.ContainsFunc(view.Skipped(), func(skip engine.SkipError) bool { return skip.Path == name && v.reasonFor(skip) == fileTooLarge })
}

// isOutOfSight is false for an ignored file that has since been removed, which would keep manifests incomplete for good.
func (v *visit) isOutOfSight(view *engine.Files, name string) bool {
	if reason := view.Hidden(name); livetree.Reason(reason) != livetree.Ignored {
		return reason != ""
	}
	_, err := v.lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// lstat looks at what the view does not list. Its paths are in form NFC, while the disk may have a name in NFD.
func (v *visit) lstat(vaultPath string) (info fs.FileInfo, err error) {
	at := v.vault.Dir()
	for name := range strings.SplitSeq(vaultPath, "/") {
		if info, err = os.Lstat(filepath.Join(at, name)); errors.Is(err, fs.ErrNotExist) {
			name = norm.NFD.String(name)
			info, err = os.Lstat(filepath.Join(at, name))
		}
		at = filepath.Join(at, name)
	}
	return info, err
}
