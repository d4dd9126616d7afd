package notes

import (
	"cmp"
	"database/sql"
	"errors"

	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/githash"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// intent is a file that a commit owes. Without content, it is to be removed.
type intent struct {
	id, base string
	content  []byte
}

// version is what engine.File will say once the intent is carried out.
func (i intent) version() string {
	if i.content == nil {
		return ""
	}
	return githash.File(i.content).ID.String()
}

func (i intent) edit(path string) engine.FileEdit {
	if i.content == nil {
		return engine.FileEdit{Path: path}
	}
	return engine.FileEdit{Path: path, Content: func() ([]byte, error) { return i.content, nil }}
}

// saveIntent keeps the base of a file that is owed already, as that is still the only version that may be replaced.
func (s *scope) saveIntent(tx *sql.Tx, i intent) error {
	_, err := tx.ExecContext(s.ctx, `INSERT INTO note_intents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET content = ?5`,
		s.account, s.name, i.id, i.base, i.content)
	return err
}

func (s *scope) dropIntent(tx *sql.Tx, id string) error {
	_, err := tx.ExecContext(s.ctx, `DELETE FROM note_intents WHERE account = ? AND scope = ? AND id = ?`, s.account, s.name, id)
	return err
}

// errDisplaced means that a file which the commit did not know of lies in a note's place. The note stays owed
// until that file either becomes the note or goes, so removing a broken file does not delete what was committed.
var errDisplaced = errors.New("another file is in its place")

// rollForward writes the files that are owed, and returns the ids for which the disk failed.
func (s *scope) rollForward() (unwritten map[string]bool, err error) {
	intents, err := sqlite.Collect(s.ctx, s.db, func(i *intent) []any { return []any{&i.id, &i.base, &i.content} },
		`SELECT id, base, content FROM note_intents WHERE account = ? AND scope = ?`, s.account, s.name)
	if err != nil || len(intents) == 0 {
		return nil, err
	}
	failures := s.carryOut(intents)
	unwritten = map[string]bool{}
	return unwritten, sqlite.InTx(s.ctx, s.db, func(tx *sql.Tx) error {
		for _, i := range intents {
			switch failure := failures[s.path(i.id)]; {
			case failure == nil:
				if err := s.dropIntent(tx, i.id); err != nil {
					return err
				}
			case !errors.Is(failure, errDisplaced):
				unwritten[i.id] = true
				s.warn("a committed note has yet to reach its file", s.path(i.id), failure.Error())
			}
		}
		return nil
	})
}

// carryOut returns its failures by path. It never writes over, or removes, an edit that the commit did not know of.
func (s *scope) carryOut(intents []intent) map[string]error {
	failures := map[string]error{}
	var edits []engine.FileEdit
	for _, i := range intents {
		path := s.path(i.id)
		switch file, exists := s.view.Find(path); {
		case exists && file.Version == i.version():
		case !exists || file.Version == i.base:
			edits = append(edits, i.edit(path))
		case i.content != nil:
			failures[path] = cmp.Or(s.keepAsConflict(i, file), errDisplaced)
		}
	}
	failed, err := s.view.Write(s.ctx, edits)
	for _, edit := range edits {
		failures[edit.Path] = cmp.Or(err, failed[edit.Path])
	}
	return failures
}

func (s *scope) keepAsConflict(i intent, inPlace engine.File) error {
	if inPlace.Version == s.entries[i.id].refused.version {
		return nil // the look that refused this file made the copy
	}
	kept, err := s.vault.KeepConflict(inPlace.Path, i.content)
	if err == nil {
		s.warn("a committed note was kept as a conflict", kept, errDisplaced.Error())
	}
	return err
}
