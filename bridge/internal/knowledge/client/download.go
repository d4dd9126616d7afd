package client

import (
	"context"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// maxHistoryBytes bounds the revisions and snapshots, which a run holds in memory.
const maxHistoryBytes = 512 << 20

// account is the server's current snapshot, downloaded and checked.
type account struct {
	graph *object.Graph
	space object.Space
	depth int
}

func (x *exchange) download(ctx context.Context) (a account, err error) {
	var listed bool
	if a.depth, listed, err = x.cache.depthOf(ctx, x.snapshot()); err != nil {
		return a, err
	}
	if !listed {
		if err := x.fetchHistory(ctx); err != nil {
			return a, err
		}
	}
	if a.graph, err = x.cache.graph(ctx); err != nil {
		return a, err
	}
	if a.space, err = a.graph.Read(x.snapshot()); err != nil || listed {
		return a, err
	}
	if a.depth, err = depthOf(a.graph, x.snapshot()); err != nil {
		return a, err
	}
	if err := a.graph.CheckSpace(a.space); err != nil {
		return a, err
	}
	return a, x.cache.accept(ctx, x.snapshot(), a.depth, nil)
}

// depthOf checks what a snapshot's pages lead to, and counts its levels as other clients do. The pages of
// older snapshots are not here, and are taken to be as deep as one of new files.
func depthOf(graph *object.Graph, id object.ID) (depth int, err error) {
	snapshot, err := object.Get[*object.Snapshot](graph, id)
	if err != nil {
		return 0, err
	}
	for _, page := range snapshot.Pages {
		below, err := graph.Check(page)
		if err != nil {
			return 0, err
		}
		depth = max(depth, below+1)
	}
	const pageRevisionAndBytes = 3
	chain := 0
	for level := []object.ID{id}; len(level) > 0; chain++ {
		if chain > object.MaxDepth {
			return 0, object.ErrTooLarge
		}
		var parents []object.ID
		for _, id := range level {
			if snapshot, err = object.Get[*object.Snapshot](graph, id); err != nil {
				return 0, err
			}
			parents = append(parents, snapshot.Parents...)
		}
		slices.Sort(parents)
		level = slices.Compact(parents)
	}
	return max(depth, chain+pageRevisionAndBytes), nil
}

// fetchHistory downloads every revision and snapshot, and the current pages.
func (x *exchange) fetchHistory(ctx context.Context) error {
	inventory, err := x.inventory(ctx)
	if err != nil {
		return err
	}
	history := slices.DeleteFunc(slices.Clone(inventory), func(d wire.Descriptor) bool { return d.Kind == object.KindBytes || d.Kind == object.KindPage })
	if sizeOf(history) > maxHistoryBytes {
		return remote.Broken("its history is over %d MiB", maxHistoryBytes>>20)
	}
	if err := x.cache.describe(ctx, inventory); err != nil {
		return err
	}
	if err := x.fetch(ctx, idsOf(history), "receiving history"); err != nil {
		return err
	}
	pages, err := x.cache.pagesOf(ctx, x.snapshot())
	if err != nil {
		return err
	}
	return x.fetch(ctx, pages, "receiving history")
}

func (c cache) pagesOf(ctx context.Context, snapshot object.ID) ([]object.ID, error) {
	parcels, err := c.parcelsOf(ctx, []object.ID{snapshot})
	if err != nil || len(parcels) == 0 {
		return nil, err
	}
	body, err := object.Parse(parcels[0].Canonical)
	if snapshot, ok := body.(*object.Snapshot); ok {
		return snapshot.Pages, err
	}
	return nil, err
}

func sizeOf(descriptors []wire.Descriptor) (total int) {
	for _, descriptor := range descriptors {
		total += descriptor.Bytes
	}
	return total
}

func (x *exchange) inventory(ctx context.Context) (all []wire.Descriptor, err error) {
	if err := x.open(ctx); err != nil {
		return nil, err
	}
	for cursor := wire.OrEmpty(x.session.InventoryCursor); ; {
		x.progress("listing", len(all), 0)
		var page wire.Inventory
		if err := x.server.Call(ctx, remote.Request{Route: wire.GetInventory, ID: x.session.SessionID, Query: pageQuery(x.conn.Epoch, cursor)}, &page); err != nil {
			return nil, err
		}
		malformed := func(d wire.Descriptor) bool { return !d.ID.Valid() || d.Bytes < 0 || d.Bytes > object.MaxBytes }
		switch all = append(all, page.Objects...); {
		case page.Snapshot != x.snapshot() || slices.ContainsFunc(page.Objects, malformed):
			return nil, remote.Broken("its inventory is not the session's")
		case page.Next == nil:
			return all, nil
		case len(all) > object.MaxObjects || len(page.Objects) == 0 || *page.Next == cursor:
			return nil, remote.Broken("its inventory does not end")
		}
		cursor = *page.Next
	}
}

// fetch downloads those of some objects that the cache lacks.
func (x *exchange) fetch(ctx context.Context, ids []object.ID, step string) error {
	lacking, err := x.cache.lacking(ctx, ids)
	if err != nil || len(lacking) == 0 {
		return err
	}
	if err := x.open(ctx); err != nil {
		return err
	}
	done := 0
	for _, batch := range x.batches(lacking) {
		var transfer wire.Transfer
		if err := x.post(ctx, wire.AskDownload, wire.Wanted{Epoch: x.conn.Epoch, Objects: idsOf(batch)}, &transfer); err != nil {
			return err
		}
		if err := x.cache.write(ctx, func(put func(object.Object) error) error { return unpack(transfer, batch, put) }); err != nil {
			return err
		}
		done += len(batch)
		x.progress(step, done, len(lacking))
	}
	return nil
}

func unpack(transfer wire.Transfer, asked []wire.Descriptor, put func(object.Object) error) error {
	for _, descriptor := range asked {
		i := slices.IndexFunc(transfer.Objects, func(p wire.Parcel) bool { return p.ID == descriptor.ID })
		if i < 0 {
			return remote.Broken("it withholds object %s", descriptor.ID)
		}
		received, err := object.DecodeAs(descriptor.ID, transfer.Objects[i].Canonical)
		if err != nil {
			return err
		}
		if received.Body.Kind() != descriptor.Kind || len(received.Canonical) != descriptor.Bytes {
			return remote.Broken("object %s is not what its inventory says", descriptor.ID)
		}
		if err := put(received); err != nil {
			return err
		}
	}
	return nil
}
