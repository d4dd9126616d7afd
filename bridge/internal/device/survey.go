package device

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/engine"
)

// Why a manifest is not complete.
const (
	filesChanged     = "files-changed"
	fileTooLarge     = "file-too-large"
	directoryLimit   = "directory-limit"
	unreadableFile   = "unreadable-file"
	unreadableFolder = "unreadable-folder"
)

// survey is the trees at one moment, as a device may see them.
type survey struct {
	entries []entry
	reasons []string
	// digest is empty, like the rest, if more had to be hashed than one page allows.
	digest string

	news []known
}

func (s *survey) lacks(reason string) {
	if reason != "" && !slices.Contains(s.reasons, reason) {
		s.reasons = append(s.reasons, reason)
	}
}

func (v *visit) survey() (s survey, err error) {
	err = v.vault.WithFiles(v.ctx, engine.FilesOptions{}, func(view *engine.Files) error {
		before, err := v.recall()
		if err != nil {
			return err
		}
		files := carried(view)
		if !v.listFiles(&s, view, files, before) {
			s.entries, s.reasons = nil, nil
			return v.remember(s.news)
		}
		v.listGaps(&s, view, files)
		v.listMissing(&s, view, before)
		s.digest = digestOf(files)
		return v.remember(s.news)
	})
	slices.SortFunc(s.entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return s, err
}

func carried(view *engine.Files) []engine.File {
	return slices.DeleteFunc(slices.Clone(view.All()), func(file engine.File) bool { return pathProblem(file.Path) != "" })
}

func digestOf(files []engine.File) string {
	digest := sha256.New()
	for _, file := range files {
		fmt.Fprintf(digest, "%s\x00%s", file.Path, file.Version)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// listFiles reports whether it came to the end.
func (v *visit) listFiles(s *survey, view *engine.Files, files []engine.File, before map[string]known) bool {
	room, keys := v.limits.HashBytes, view.KeyMark()
	for _, file := range files {
		stamp := file.Version + keys // a file may turn out to hold a key that is new here
		switch old := before[file.Path]; {
		case file.Size > maxFileBytes:
			s.lacks(fileTooLarge)
		case old.stamp == stamp:
			s.entries = append(s.entries, old.entry)
		case file.Size > room || v.ctx.Err() != nil:
			return false
		default:
			room -= s.hash(view, file, stamp)
		}
	}
	return true
}

// hash returns the bytes that need not be hashed again.
func (s *survey) hash(view *engine.Files, file engine.File, stamp string) int64 {
	content, modified, err := view.Read(file)
	switch {
	case errors.Is(err, engine.ErrFileChanged):
		s.lacks(filesChanged)
	case err != nil:
		s.lacks(unreadableFile)
	default:
		e := entry{Path: file.Path, Revision: revisionOf(content), Size: file.Size, ModifiedAt: modified.UnixMilli()}
		s.entries, s.news = append(s.entries, e), append(s.news, known{e, stamp})
	}
	return int64(len(content))
}

// listMissing buries what has gone. A listed file that is now out of sight, such as a newly ignored
// one, leaves the manifest incomplete: a device would take its absence for a deletion.
func (v *visit) listMissing(s *survey, view *engine.Files, before map[string]known) {
	explained := len(s.reasons) > 0
	for name, old := range before {
		if _, exists := view.Find(name); exists {
			continue
		}
		switch hidden := v.isOutOfSight(view, name); {
		case hidden && !old.Deleted && !explained:
			s.lacks(unreadableFile)
		case hidden:
		case old.Deleted:
			s.entries = append(s.entries, old.entry)
		default:
			tombstone := entry{Path: name, Revision: old.Revision, ModifiedAt: v.now().UnixMilli(), Deleted: true}
			s.entries, s.news = append(s.entries, tombstone), append(s.news, known{entry: tombstone})
		}
	}
}
