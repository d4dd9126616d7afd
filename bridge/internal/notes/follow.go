package notes

import (
	"errors"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/engine"
)

// followFiles takes in what was done to the files by hand, by git or through another bridge.
// It leaves alone the ids whose files are still owed.
func (s *scope) followFiles(owed map[string]bool) error {
	if err := s.save(s.departures(owed), nil); err != nil {
		return err
	}
	spellings := s.liveSpellings()
	var news []entry
	for _, file := range s.view.Under(s.folder()) {
		id, isNote := s.idOf(file)
		old, folded := s.entries[id], strings.ToLower(id)
		isTwin := spellings[folded] != "" && spellings[folded] != id // no client could hold both
		if !isNote || isTwin || owed[id] || file.Version == old.version || file.Version == old.refused {
			continue
		}
		if e, ok := s.readEntry(id, file); ok {
			if news = append(news, e); e.live() {
				spellings[folded] = id
			}
		}
	}
	return s.save(news, nil)
}

// departures are the notes whose files have gone, and the tombstones that have served their time.
func (s *scope) departures(owed map[string]bool) (news []entry) {
	expired := s.now().Add(-tombstoneDays * 24 * time.Hour).UnixMilli()
	for id, e := range s.entries {
		_, exists := s.view.Find(s.path(id))
		switch gone := !exists && s.view.Hidden(s.path(id)) == ""; {
		case owed[id]:
		case gone && e.live():
			news = append(news, s.tombstone(id))
		case gone && !e.listed(), e.deletedAt != 0 && e.deletedAt < expired:
			news = append(news, entry{id: id})
		case gone && e.refused != "":
			e.refused = ""
			news = append(news, e)
		}
	}
	return news
}

func (s *scope) idOf(file engine.File) (string, bool) {
	id, isMarkdown := strings.CutSuffix(strings.TrimPrefix(file.Path, s.folder()+"/"), ".md")
	return id, isMarkdown && accounts.ValidName(id)
}

// liveSpellings has the ids of the live notes, by their lower case.
func (s *scope) liveSpellings() map[string]string {
	spellings := map[string]string{}
	for id, e := range s.entries {
		if e.live() {
			spellings[strings.ToLower(id)] = id
		}
	}
	return spellings
}

// readEntry keeps the last good note when the file cannot be one. It fails if the file is worth another try.
func (s *scope) readEntry(id string, file engine.File) (entry, bool) {
	problem := errors.New("it is too large")
	if file.Size <= maxFileBytes {
		content, _, err := s.view.Read(file)
		if _, isSkip := errors.AsType[*engine.SkipError](err); err != nil && !isSkip {
			return entry{}, false
		}
		var n note
		if problem = err; err == nil {
			n, problem = parseFile(id, content)
		}
		if problem == nil {
			return liveEntry(n, file.Version), true
		}
	}
	s.warn("a file cannot be a note, so clients do not see it change", file.Path, problem)
	last := s.entries[id]
	last.id, last.refused = id, file.Version
	return last, true
}
