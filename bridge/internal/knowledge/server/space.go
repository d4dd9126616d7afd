package server

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// space is an account's row of knowledge_spaces.
type space struct {
	account, epoch, cursorKey         string
	mode                              wire.Mode
	snapshot                          object.ID
	generation, committed, unscrubbed int
	usedBytes                         int64
	lastSynced                        sql.NullInt64
	conflicted, everSynced            bool
}

const spaceColumns = `account, epoch, mode, cursor_key, snapshot, generation, committed_objects, used_bytes, conflicted, last_synced_at, ever_synced, unscrubbed`

func (p *space) fields() []any {
	return []any{&p.account, &p.epoch, &p.mode, &p.cursorKey, &p.snapshot, &p.generation, &p.committed, &p.usedBytes, &p.conflicted, &p.lastSynced, &p.everSynced, &p.unscrubbed}
}

func newSpace(account string) space {
	return space{account: account, epoch: uuid.NewString(), mode: wire.ModeHub, cursorKey: rand.Text()}
}

func readSpace(ctx context.Context, db sqlite.Querier, account string) (p space, err error) {
	err = db.QueryRowContext(ctx, `SELECT `+spaceColumns+` FROM knowledge_spaces WHERE account = ?`, account).Scan(p.fields()...)
	return p, err
}

func (p *space) version() object.ID { return hashOf(p.epoch, string(p.mode), string(p.snapshot)) }

func hashOf(parts ...string) object.ID { return object.Sum([]byte(strings.Join(parts, "\n"))) }

// txn is one transaction on one account's space.
type txn struct {
	space
	ctx  context.Context
	tx   *sql.Tx
	opts *Options
	now  time.Time
}

// view runs work on one consistent state of the database, and keeps no writer waiting.
func (s *Server) view(ctx context.Context, account string, work func(*txn) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // there is nothing to undo
	t := &txn{ctx: ctx, tx: tx, opts: &s.opts, now: s.now()}
	if t.space, err = readSpace(ctx, tx, account); err != nil {
		return err
	}
	return work(t)
}

// update runs work as the only writer, and saves what it has changed in the space.
func (s *Server) update(ctx context.Context, account string, work func(*txn) error) error {
	return sqlite.InTx(ctx, s.db, func(tx *sql.Tx) error {
		before, err := readSpace(ctx, tx, account)
		t := &txn{space: before, ctx: ctx, tx: tx, opts: &s.opts, now: s.now()}
		if errors.Is(err, sql.ErrNoRows) {
			t.space = newSpace(account)
		} else if err != nil {
			return err
		}
		if err := work(t); err != nil || t.space == before {
			return err
		}
		return t.exec(`REPLACE INTO knowledge_spaces (`+spaceColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, t.fields()...)
	})
}

// prepare gives a new account its first epoch, and releases what expired sessions held.
func (s *Server) prepare(ctx context.Context, account string) (current space, err error) {
	var expired []int64
	err = s.view(ctx, account, func(t *txn) (err error) {
		current = t.space
		expired, err = t.expiredSessions()
		return err
	})
	if errors.Is(err, sql.ErrNoRows) || len(expired) > 0 {
		err = s.update(ctx, account, func(t *txn) error {
			current = t.space
			return t.expireSessions()
		})
	}
	return current, err
}

func (t *txn) exec(query string, args ...any) error {
	_, err := t.tx.ExecContext(t.ctx, query, args...)
	return err
}

func (t *txn) row(query string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(t.ctx, query, args...)
}

func column[T any](ctx context.Context, db sqlite.Querier, query string, args ...any) ([]T, error) {
	return sqlite.Collect(ctx, db, func(value *T) []any { return []any{value} }, query, args...)
}

// orUnavailable answers for a row that the account does not have, whether or not another has it.
func orUnavailable(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refuse(wire.Unavailable)
	}
	return err
}

func (t *txn) state() (wire.State, error) {
	state := wire.State{
		Epoch: t.epoch, Mode: t.mode, Status: "idle", StateVersion: t.version(), Snapshot: wire.OrNull(t.snapshot),
		UsedBytes: t.usedBytes, CapacityBytes: t.opts.CapacityBytes, NeverSynced: new(!t.everSynced), Limits: t.opts.Limits,
	}
	if t.lastSynced.Valid {
		state.LastSyncedAt = new(time.UnixMilli(t.lastSynced.Int64).UTC())
	}
	var inSession bool
	err := t.row(`SELECT EXISTS (SELECT 1 FROM knowledge_sessions WHERE account = ? AND released = 0 AND expires_at > ?)`, t.account, t.now.UnixMilli()).Scan(&inSession)
	switch {
	case t.unscrubbed > 0:
		state.Status = "purging"
	case t.conflicted:
		state.Status = "conflicted"
	case inSession:
		state.Status = "syncing"
	case t.lastSynced.Valid:
		state.Status = "complete"
	}
	return state, err
}

func (t *txn) refuseWithState(code wire.Code) error {
	state, err := t.state()
	if err != nil {
		return err
	}
	refusal := refuse(code)
	refusal.State = &state
	return refusal
}

// admit lets a request reach the content of the epoch that it names.
func (t *txn) admit(epoch string) error {
	switch {
	case epoch != t.epoch:
		return t.refuseWithState(wire.EpochChanged)
	case t.mode != wire.ModeHub:
		return t.refuseWithState(wire.ModeIsLocal)
	}
	return nil
}

func (s *Server) getState(c *call) (state wire.State, err error) {
	err = s.view(c.ctx, c.Account, func(t *txn) (err error) {
		state, err = t.state()
		return err
	})
	return state, err
}
