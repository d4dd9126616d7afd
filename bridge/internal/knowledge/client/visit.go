package client

import (
	"context"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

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
	defer v.close()
	return explain(v.conn.URL, work(v))
}

func (v *visit) close() {
	v.cache.db.Close()
	if v.server != nil {
		v.server.Close()
	}
}

// renewCache replaces the cache if its damage is the cause of a failure, and reports whether it has.
func (v *visit) renewCache(ctx context.Context, failure error) bool {
	path := v.cachePath()
	if !fault.Is(sqlite.Explain(path, failure), fault.DatabaseDamaged) || !fault.Is(sqlite.Check(ctx, v.cache.db, path), fault.DatabaseDamaged) {
		return false
	}
	v.cache.db.Close()
	if sqlite.Remove(path) != nil {
		return false
	}
	fresh, err := openCache(ctx, path)
	if err == nil {
		v.cache = fresh
	}
	return err == nil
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
