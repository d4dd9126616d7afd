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

// checkedSnapshot is the server's current snapshot, downloaded and checked.
type checkedSnapshot struct {
	graph *object.Graph
	space object.Space
	depth int
}

func (x *exchange) download(ctx context.Context) (s checkedSnapshot, err error) {
	var isCached bool
	if s.depth, isCached, err = x.cache.depthOf(ctx, x.snapshot()); err != nil {
		return s, err
	}
	if !isCached {
		if err := x.fetchHistory(ctx); err != nil {
			return s, err
		}
	}
	if s.graph, err = x.cache.graph(ctx); err != nil {
		return s, err
	}
	if s.space, err = s.graph.Read(x.snapshot()); err != nil || isCached {
		return s, err
	}
	if s.depth, err = measureDepth(s.graph, x.snapshot()); err != nil {
		return s, err
	}
	if err := s.graph.CheckSpace(s.space); err != nil {
		return s, err
	}
	return s, x.cache.accept(ctx, x.snapshot(), s.depth, nil)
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
		if err := x.server.Post(ctx, wire.AskDownload, x.session.SessionID, wire.Wanted{Epoch: x.conn.Epoch, Objects: idsOf(batch)}, &transfer); err != nil {
			return err
		}
		if err := x.cache.write(ctx, func(put putFunc) error { return unpack(transfer, batch, put) }); err != nil {
			return err
		}
		done += len(batch)
		x.progress(step, done, len(lacking))
	}
	return nil
}

func unpack(transfer wire.Transfer, asked []wire.Descriptor, put putFunc) error {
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
