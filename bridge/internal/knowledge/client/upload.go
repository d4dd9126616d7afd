package client

import (
	"context"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// upload sends the objects that the server lacks, and returns those that it refuses, with its reasons.
func (x *exchange) upload(ctx context.Context, ids []object.ID) (refused map[object.ID]error, err error) {
	objects, err := x.cache.descriptorsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	if err := x.open(ctx); err != nil {
		return nil, err
	}
	refused, done := map[object.ID]error{}, 0
	for _, batch := range x.batches(objects) {
		var answer wire.Missing
		if err := x.server.Post(ctx, wire.AskMissing, x.session.SessionID, wire.Wanted{Epoch: x.conn.Epoch, Objects: idsOf(batch)}, &answer); err != nil {
			return nil, err
		}
		parcels, err := x.cache.parcelsOf(ctx, slices.DeleteFunc(idsOf(batch), func(id object.ID) bool { return !slices.Contains(answer.Missing, id) }))
		if err != nil {
			return nil, err
		}
		if err := x.sendSifting(ctx, parcels, refused); err != nil {
			return nil, err
		}
		done += len(batch)
		x.progress("sending", done, len(objects))
	}
	return refused, nil
}

// sendSifting halves a refused batch until it has found the cause, which the server does not name.
func (x *exchange) sendSifting(ctx context.Context, parcels []wire.Parcel, refused map[object.ID]error) error {
	if len(parcels) == 0 {
		return nil
	}
	err := x.send(ctx, parcels)
	if !blamesContent(err) {
		return err
	}
	if len(parcels) == 1 {
		refused[parcels[0].ID] = err
		return nil
	}
	if err := x.sendSifting(ctx, parcels[:len(parcels)/2], refused); err != nil {
		return err
	}
	return x.sendSifting(ctx, parcels[len(parcels)/2:], refused)
}

func (x *exchange) send(ctx context.Context, parcels []wire.Parcel) error {
	request := wire.Upload{Schema: wire.UploadSchema, Operation: newKey(x.conn.Epoch), Objects: parcels}
	answer, err := x.perform(ctx, &operation{Operation: request.Operation, Path: wire.SendUpload.Path, Session: x.session.SessionID}, request)
	if err != nil {
		return err
	}
	counts := answer.receipt.Counts
	for _, parcel := range parcels {
		counts.Bytes -= len(parcel.Canonical)
	}
	if counts.Accepted+counts.Existing != len(parcels) || counts.Bytes != 0 {
		return remote.Broken("its receipt does not account for the upload")
	}
	return nil
}
