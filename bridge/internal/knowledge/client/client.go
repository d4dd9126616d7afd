// Package client keeps a vault's trees the same as one account on a knowledge-sync server.
//
// A run downloads first, then plans and writes under the vault lock, then uploads and commits.
// Every write to the server is in a journal before it is sent, and the links that it settles
// move only with its receipt, so a run may be cut off at any instant.
package client

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/lock"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// Client is a vault's side of the bridge. Several processes may use one vault; they take turns.
type Client struct {
	vault *engine.Vault
	db    *sql.DB
	now   func() time.Time
	sleep remote.Sleep
}

// Open prepares a vault's client. It makes no request.
func Open(ctx context.Context, vault *engine.Vault, now func() time.Time, sleep remote.Sleep) (*Client, error) {
	db, err := sqlite.Open(ctx, filepath.Join(vault.Dir(), "coffer.db"), schema)
	if err != nil {
		return nil, err
	}
	return &Client{vault: vault, db: db, now: now, sleep: sleep}, nil
}

// Close releases the client, but not its vault.
func (c *Client) Close() error { return c.db.Close() }

func (c *Client) cachePath() string { return filepath.Join(c.vault.Dir(), "bridge.db") }

func (c *Client) lock(ctx context.Context, waiting func()) (release func(), err error) {
	return lock.File(filepath.Join(c.vault.Dir(), "locks", "bridge")).Acquire(ctx, waiting)
}

func (c *Client) connection(ctx context.Context) (conn connection, err error) {
	found, err := loadRecord(ctx, c.db, connectionRecord, &conn)
	if err == nil && !found {
		err = fault.New(fault.BridgeNotConnected, "this vault is not connected to a knowledge-sync server").WithHint("connect it: coffer bridge connect URL")
	}
	return conn, err
}

// Progress hears how long steps advance. A total of zero is unknown.
type Progress func(step string, done, total int)

// visit is one spell of talking to the server, under the bridge's lock.
type visit struct {
	*Client
	conn     connection
	server   *remote.Server
	cache    cache
	progress Progress
}

// withVisit calls work with the saved connection.
func (c *Client) withVisit(ctx context.Context, progress Progress, work func(*visit) error) error {
	if progress == nil {
		progress = func(string, int, int) {}
	}
	release, err := c.lock(ctx, func() { progress("waiting for another bridge run", 0, 0) })
	if err != nil {
		return err
	}
	defer release()
	v := &visit{Client: c, progress: progress}
	if v.conn, err = c.connection(ctx); err != nil {
		return err
	}
	if v.cache, err = openCache(ctx, c.cachePath()); err != nil {
		return err
	}
	defer v.cache.db.Close()
	defer func() {
		if v.server != nil {
			v.server.Close()
		}
	}()
	return explain(v.conn.URL, work(v))
}

func (v *visit) dial(ctx context.Context) error {
	token, err := v.vault.Secret(ctx, v.conn.Credential)
	if fault.Is(err, fault.CredentialNotFound) {
		return fault.New(fault.CredentialNotFound, "the bridge's token is gone").WithHint("give it again: coffer bridge connect %s", v.conn.URL)
	}
	if err == nil {
		v.server, err = remote.Discover(ctx, v.conn.URL, string(token), v.sleep)
	}
	return err
}

func (v *visit) save(ctx context.Context) error {
	return saveRecord(ctx, v.db, connectionRecord, v.conn)
}

func readState(ctx context.Context, server *remote.Server) (state wire.State, err error) {
	if err := server.Call(ctx, remote.Request{Route: wire.GetState}, &state); err != nil {
		return state, err
	}
	return state, checkState(state)
}

func checkState(state wire.State) error {
	snapshot, limits := wire.OrEmpty(state.Snapshot), state.Limits
	switch {
	case !object.IsUUID(state.Epoch) || !state.StateVersion.Valid() || state.Snapshot != nil && !snapshot.Valid():
		return remote.Broken("its state is malformed")
	case state.Mode != wire.ModeHub && state.Mode != wire.ModeLocal:
		return remote.Broken("its mode is unknown")
	case min(limits.ObjectBytes, limits.BatchBytes, limits.BatchObjects) < 1:
		return remote.Broken("its limits are malformed")
	}
	return nil
}

// explain words a failure for a person.
func explain(address string, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil {
		return err
	}
	failed := fault.New(fault.BridgeFailed, "%s refused: %w", address, err)
	switch code := wire.CodeOf(err); {
	case remote.StatusOf(err) == http.StatusUnauthorized:
		return fault.New(fault.Unauthenticated, "%s does not accept the token", address).WithHint("give a new one: coffer bridge connect %s", address).Because(err)
	case code == wire.CapacityExceeded:
		return failed.WithHint("ask for more room, or bridge less: coffer bridge connect %s --only PATH", address)
	case remote.StatusOf(err) == http.StatusNotFound && code != wire.Unavailable:
		return fault.New(fault.BridgeFailed, "%s is not a knowledge-sync server", address).WithHint("check the address, and give it to: coffer bridge connect URL")
	case code != "":
		return failed.WithHint("nothing is lost; try again with: coffer bridge sync")
	}
	if _, unanswered := errors.AsType[remote.Unanswered](err); unanswered {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		unreachable := fault.New(fault.BridgeUnreachable, "cannot reach %s: %w", address, err)
		return unreachable.WithHint("check that the server runs and that its certificate is trusted, then run the command again")
	}
	for _, broken := range []error{remote.ErrAnswer, object.ErrInvalid, object.ErrHash, object.ErrMissing, object.ErrTooLarge} {
		if errors.Is(err, broken) {
			return fault.New(fault.BridgeFailed, "cannot use %s: %w", address, err).WithHint("nothing is lost; tell whoever runs the server")
		}
	}
	return err
}
