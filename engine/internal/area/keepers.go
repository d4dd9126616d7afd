package area

import (
	"context"

	"github.com/coffer-sync/coffer/credentials"
	"github.com/coffer-sync/coffer/internal/shelf"
	"github.com/coffer-sync/coffer/internal/sqlite"
	"github.com/coffer-sync/coffer/resources"
)

// Registry is the Keeper of resources, this machine's overrides and the shared state.
type Registry struct{ resources.Registry }

// Folders implements Keeper.
func (r Registry) Folders() []string {
	return []string{"resources", "state", "tombstones/resources", resources.OverridesFolder(r.Machine)}
}

// Owns implements Keeper.
func (r Registry) Owns(path string) bool { return r.Holds(path) }

// Shelf implements Keeper.
func (r Registry) Shelf(db sqlite.Querier) shelf.Shelf {
	r.DB = db
	return r.Registry.Shelf()
}

// Pair implements Keeper.
func (Registry) Pair(path string) (Pair, bool) {
	ref, ok := resources.RefAt(path)
	if !ok {
		return Pair{}, false
	}
	return Pair{ref.Path(), ref.TombstonePath()}, true
}

// Admit implements Keeper.
func (r Registry) Admit(ctx context.Context, db sqlite.Querier, path string, content []byte) error {
	r.DB = db
	return r.Registry.Admit(ctx, path, content)
}

// Combine merges by key.
func (Registry) Combine(path string, base, ours, theirs []byte) ([]byte, bool) {
	return resources.Merge(path, base, ours, theirs)
}

// Credentials is the Keeper of the encrypted credentials.
type Credentials struct{ credentials.Store }

// Folders implements Keeper.
func (Credentials) Folders() []string {
	return []string{"credentials", "tombstones/resources/credential"}
}

// Owns implements Keeper.
func (Credentials) Owns(path string) bool {
	_, ok := credentials.RefAt(path)
	return ok
}

// Shelf implements Keeper.
func (c Credentials) Shelf(db sqlite.Querier) shelf.Shelf {
	c.DB = db
	return c.Store.Shelf()
}

// Pair implements Keeper.
func (Credentials) Pair(path string) (Pair, bool) {
	ref, ok := credentials.RefAt(path)
	token, tombstone := credentials.Paths(ref)
	return Pair{token, tombstone}, ok
}

// Admit implements Keeper.
func (c Credentials) Admit(ctx context.Context, db sqlite.Querier, path string, token []byte) error {
	c.DB = db
	ref, _ := credentials.RefAt(path)
	return c.Store.Admit(ctx, ref, token)
}

// Combine takes the token that was set later, whichever machine synced last.
func (Credentials) Combine(_ string, _, ours, theirs []byte) ([]byte, bool) {
	oursAt, oursValid := credentials.Timestamp(ours)
	theirsAt, theirsValid := credentials.Timestamp(theirs)
	if oursAt.After(theirsAt) {
		return ours, oursValid && theirsValid
	}
	return theirs, oursValid && theirsValid && theirsAt.After(oursAt)
}
