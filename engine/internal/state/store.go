// Package state keeps what the engine remembers between runs in coffer.db.
package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coffer-sync/coffer/internal/sqlite"
)

// Schema is the engine's part of the database.
var Schema = sqlite.Schema{Owner: "engine", Steps: []string{`
CREATE TABLE engine_records (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sync_position (id INTEGER PRIMARY KEY CHECK (id = 1), target TEXT NOT NULL, head TEXT NOT NULL, merged TEXT NOT NULL, base TEXT NOT NULL);
CREATE TABLE base_exceptions (path TEXT PRIMARY KEY, mode INTEGER NOT NULL, object TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE hidden_paths (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE conflicts (id TEXT NOT NULL UNIQUE, json TEXT NOT NULL, at INTEGER NOT NULL, seen INTEGER NOT NULL);
CREATE TABLE stat_cache (tree TEXT NOT NULL, folder TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (tree, folder));
`}}

// Store is the engine's view of the database.
type Store struct{ db *sql.DB }

// New wraps a database that has Schema.
func New(db *sql.DB) *Store { return &Store{db} }

// Record is a single value of type T, kept as JSON under a name.
type Record[T any] string

// Load returns the value, or fallback if none was saved. Fields that the saved value lacks keep fallback's.
func (r Record[T]) Load(ctx context.Context, s *Store, fallback T) (T, error) {
	return r.LoadIn(ctx, s.db, fallback)
}

// LoadIn is Load within a transaction.
func (r Record[T]) LoadIn(ctx context.Context, db sqlite.Querier, value T) (T, error) {
	var encoded []byte
	err := db.QueryRowContext(ctx, `SELECT json FROM engine_records WHERE name = ?`, string(r)).Scan(&encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return value, nil
	}
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	if err != nil {
		return value, fmt.Errorf("reading the %s record: %w", r, err)
	}
	return value, nil
}

// Update changes the value in one transaction, and returns the new one.
func (r Record[T]) Update(ctx context.Context, s *Store, fallback T, change func(*T) error) (value T, err error) {
	err = sqlite.InTx(ctx, s.db, func(tx *sql.Tx) error {
		if value, err = r.LoadIn(ctx, tx, fallback); err != nil {
			return err
		}
		if err := change(&value); err != nil {
			return err
		}
		return r.SaveIn(ctx, tx, value)
	})
	return value, err
}

// Save replaces the value.
func (r Record[T]) Save(ctx context.Context, s *Store, value T) error {
	return r.SaveIn(ctx, s.db, value)
}

// SaveIn is Save within a transaction.
func (r Record[T]) SaveIn(ctx context.Context, db sqlite.Querier, value T) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = db.ExecContext(ctx, `REPLACE INTO engine_records VALUES (?, ?)`, string(r), string(encoded))
	}
	return err
}

// replaceAll makes rows the whole content of a table.
func replaceAll[T any](ctx context.Context, tx *sql.Tx, clear, insert string, rows []T, values func(T) []any) error {
	if _, err := tx.ExecContext(ctx, clear); err != nil {
		return err
	}
	return execEach(ctx, tx, insert, rows, values)
}

func execEach[T any](ctx context.Context, tx *sql.Tx, query string, rows []T, values func(T) []any) error {
	if len(rows) == 0 {
		return nil
	}
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, row := range rows {
		if _, err := statement.ExecContext(ctx, values(row)...); err != nil {
			return err
		}
	}
	return nil
}
