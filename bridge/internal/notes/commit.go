package notes

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/web"
)

func (s *Server) commit(c *web.Call) (answer any, err error) {
	r, err := parseRequest(c, "etag", "changes")
	if err != nil {
		return nil, err
	}
	etag, isText := r.fields["etag"].Text()
	if (!isText || etag == "") && r.fields["etag"].Raw() != "null" {
		return nil, refuse("invalid_body", "etag must be a snapshot's, or null")
	}
	changes, err := parseChanges(r.fields["changes"])
	if err != nil {
		return nil, err
	}
	err = s.withScope(c.Context(), c.Account, r.scope, func(sc *scope) (err error) {
		if etag != sc.etag {
			return web.Refuse(http.StatusConflict, "revision_conflict", "the notes have changed; take a new snapshot")
		}
		if err := sc.commit(changes, r.have); err != nil {
			return err
		}
		answer, err = sc.answer(r.have)
		return err
	})
	return answer, err
}

func (s *scope) commit(changes []change, have map[string]string) error {
	entries, intents, after := make([]entry, len(changes)), make([]intent, len(changes)), maps.Clone(s.entries)
	for i, c := range changes {
		entries[i], intents[i] = s.tombstone(c.id), intent{id: c.id, base: s.entries[c.id].version}
		if c.hash != "" {
			intents[i].content = c.note.render()
			entries[i] = liveEntry(c.note, intents[i].version())
		}
		if reason := s.view.Hidden(s.path(c.id)); reason != "" {
			return web.Refuse(http.StatusBadGateway, syncFailed, "%s cannot be written: %s", s.path(c.id), reason)
		} else if s.view.HoldsKey(intents[i].content) {
			return refuse("invalid_note", "%s holds the master key", c.id)
		}
		after[c.id] = entries[i]
	}
	if err := cmp.Or(s.checkCase(changes, after), s.checkQuota(after), checkAnswerSize(after, have)); err != nil {
		return err
	}
	if err := s.save(entries, intents); err != nil {
		return err
	}
	_, err := s.rollForward()
	return err
}

// checkCase refuses a new name that a disk which ignores case, here or on another machine, would take for an old one.
func (s *scope) checkCase(changes []change, after map[string]entry) error {
	holders := map[string]int{}
	for id, e := range after {
		if e.live() || e.refused != "" {
			holders[strings.ToLower(id)]++
		}
	}
	twin := s.twinFolder()
	for _, c := range changes {
		switch isNew := c.hash != "" && !s.entries[c.id].live(); {
		case isNew && holders[strings.ToLower(c.id)] > 1:
			return refuse("id_case_conflict", "%s differs from another note's id only in case", c.id)
		case isNew && twin != "":
			return refuse("id_case_conflict", "%s differs from %s only in case", s.folder(), twin)
		}
	}
	return nil
}

// twinFolder returns a folder that has the scope's name in another case, unless the scope's own is in use too.
func (s *scope) twinFolder() string {
	own := s.folder() + "/"
	if len(s.view.Under(s.folder())) == 0 {
		for _, file := range s.view.Under(path.Dir(s.folder())) {
			if len(file.Path) > len(own) && strings.EqualFold(file.Path[:len(own)], own) {
				return file.Path[:len(own)-1]
			}
		}
	}
	return ""
}

// checkQuota refuses only growth, so a scope that files have overfilled can still shrink.
// The limit on bytes keeps a whole snapshot within reach of a new client.
func (s *scope) checkQuota(after map[string]entry) error {
	notes, notesBefore := countLive(after), countLive(s.entries)
	bytes := answerSize(after, nil)
	switch {
	case notes > maxNotes && notes > notesBefore:
		return web.Refuse(http.StatusRequestEntityTooLarge, quotaExceeded, "a scope may have at most %d notes", maxNotes)
	case bytes > maxAnswerBytes && bytes > answerSize(s.entries, nil):
		return web.Refuse(http.StatusRequestEntityTooLarge, quotaExceeded, "a scope's notes may have at most %d MiB", maxAnswerBytes>>20)
	}
	return nil
}

func countLive(entries map[string]entry) (count int) {
	for _, e := range entries {
		if e.live() {
			count++
		}
	}
	return count
}
