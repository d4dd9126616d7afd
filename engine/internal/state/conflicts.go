package state

import (
	"context"
	"database/sql"

	"github.com/coffer-sync/coffer/internal/sqlite"
	"github.com/coffer-sync/coffer/workspace"
)

// Conflict is a settled conflict, and whether this machine's user has been shown it.
type Conflict struct {
	workspace.Conflict
	Seen bool
}

// Conflicts lists the conflicts whose id begins with prefix, newest first.
func (s *Store) Conflicts(ctx context.Context, prefix string) ([]Conflict, error) {
	type row struct {
		json string
		seen bool
	}
	rows, err := sqlite.Collect(ctx, s.db, func(r *row) []any { return []any{&r.json, &r.seen} },
		`SELECT json, seen FROM conflicts WHERE substr(id, 1, length(?1)) = ?1 ORDER BY at DESC, rowid DESC`, prefix)
	conflicts := make([]Conflict, 0, len(rows))
	for _, r := range rows {
		if conflict, ok := workspace.ParseConflict(r.json); ok {
			conflicts = append(conflicts, Conflict{conflict, r.seen})
		}
	}
	return conflicts, err
}

// UnknownConflicts returns those of some conflicts that are not stored yet.
func (s *Store) UnknownConflicts(ctx context.Context, conflicts []workspace.Conflict) (unknown []workspace.Conflict, err error) {
	for _, conflict := range conflicts {
		var known bool
		if err := s.db.QueryRowContext(ctx, `SELECT count(*) FROM conflicts WHERE id = ?`, conflict.ID()).Scan(&known); err != nil {
			return nil, err
		} else if !known {
			unknown = append(unknown, conflict)
		}
	}
	return unknown, nil
}

// UnseenConflicts counts the conflicts that MarkSeen has not covered.
func (s *Store) UnseenConflicts(ctx context.Context) (count int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM conflicts WHERE NOT seen`).Scan(&count)
	return count, err
}

// MarkSeen notes that the user was shown these conflicts.
func (s *Store) MarkSeen(ctx context.Context, ids []string) error {
	return sqlite.InTx(ctx, s.db, func(tx *sql.Tx) error {
		return execEach(ctx, tx, `UPDATE conflicts SET seen = 1 WHERE id = ?`, ids, func(id string) []any { return []any{id} })
	})
}
