package hooks

import (
	"context"
	"encoding/json"

	"github.com/coffer-sync/coffer/internal/sqlite"
)

// Schema is this package's part of the database.
var Schema = sqlite.Schema{Owner: "hooks", Steps: []string{`
CREATE TABLE placed (kind TEXT NOT NULL, path TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (kind, path)) WITHOUT ROWID;
`}}

// ledger lists, by path, what coffer has put outside the vault, so that it takes back that and nothing else.
// An entry is written before the thing is placed, and dropped after it is gone.
type ledger[T any] struct {
	db      sqlite.Querier
	kind    string
	entries map[string]T
	encoded map[string]string
}

// The kinds of ledger.
const (
	gatewayEntries = "gateway"
	memorySwitches = "memory"
	skillLinks     = "skill"
	vaultLinks     = "link"
	cachedPlan     = "plan"
	ejection       = "ejected"
)

func openLedger[T any](ctx context.Context, db sqlite.Querier, kind string) (*ledger[T], error) {
	type row struct{ path, detail string }
	rows, err := sqlite.Collect(ctx, db, func(r *row) []any { return []any{&r.path, &r.detail} }, `SELECT path, detail FROM placed WHERE kind = ?`, kind)
	if err != nil {
		return nil, err
	}
	l := &ledger[T]{db: db, kind: kind, entries: map[string]T{}, encoded: map[string]string{}}
	for _, r := range rows {
		var detail T
		if err := json.Unmarshal([]byte(r.detail), &detail); err != nil {
			return nil, err
		}
		l.entries[r.path], l.encoded[r.path] = detail, r.detail
	}
	return l, nil
}

func (l *ledger[T]) has(path string) bool { return l.encoded[path] != "" }

func (l *ledger[T]) note(ctx context.Context, path string, detail T) error {
	encoded, err := json.Marshal(detail)
	if err != nil || string(encoded) == l.encoded[path] {
		return err
	}
	l.entries[path], l.encoded[path] = detail, string(encoded)
	_, err = l.db.ExecContext(ctx, `REPLACE INTO placed VALUES (?, ?, ?)`, l.kind, path, string(encoded))
	return err
}

func (l *ledger[T]) drop(ctx context.Context, path string) error {
	if !l.has(path) {
		return nil
	}
	delete(l.entries, path)
	delete(l.encoded, path)
	_, err := l.db.ExecContext(ctx, `DELETE FROM placed WHERE kind = ? AND path = ?`, l.kind, path)
	return err
}
