package notes

import (
	"cmp"
	"database/sql"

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

// saveIntents keeps the base of a file that is owed already, as that is still what the disk holds.
func (s *scope) saveIntents(tx *sql.Tx, intents []intent) error {
	for _, i := range intents {
		const owe = `INSERT INTO note_intents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET content = ?5`
		if _, err := tx.ExecContext(s.ctx, owe, s.account, s.name, i.id, i.base, i.content); err != nil {
			return err
		}
	}
	return nil
}

// rollForward writes the files that are owed, and returns the ids of those that must wait for the next look.
func (s *scope) rollForward() (owed map[string]bool, err error) {
	intents, err := sqlite.Collect(s.ctx, s.db, func(i *intent) []any { return []any{&i.id, &i.base, &i.content} },
		`SELECT id, base, content FROM note_intents WHERE account = ? AND scope = ?`, s.account, s.name)
	if err != nil || len(intents) == 0 {
		return nil, err
	}
	failed, err := s.carryOut(intents)
	owed = map[string]bool{}
	return owed, sqlite.InTx(s.ctx, s.db, func(tx *sql.Tx) error {
		for _, i := range intents {
			if failure := cmp.Or(err, failed[s.path(i.id)]); failure != nil {
				owed[i.id] = true
				s.warn("a committed note has yet to reach its file", s.path(i.id), failure)
			} else if _, err := tx.ExecContext(s.ctx, `DELETE FROM note_intents WHERE account = ? AND scope = ? AND id = ?`, s.account, s.name, i.id); err != nil {
				return err
			}
		}
		return nil
	})
}

// carryOut never writes over an edit that the commit did not know of. That stays, and the committed note is kept as a conflict.
func (s *scope) carryOut(intents []intent) (map[string]error, error) {
	var edits []engine.FileEdit
	for _, i := range intents {
		path := s.path(i.id)
		switch file, exists := s.view.Find(path); {
		case exists && file.Version == i.version():
		case !exists || file.Version == i.base:
			edits = append(edits, i.edit(path))
		case i.content != nil:
			kept, err := s.vault.KeepConflict(path, i.content)
			if err != nil {
				return nil, err
			}
			s.warn("a committed note was kept as a conflict", kept, "its file was edited meanwhile")
		}
	}
	return s.view.Write(s.ctx, edits)
}
