package client

import (
	"context"
	"net/http"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// candidate is a snapshot to commit, with everything in it that may be new to the server.
type candidate struct {
	snapshot object.ID
	objects  []object.ID
	links    []mapping.Link
}

// stageCandidate makes the pages and the snapshot of a plan.
func (x *exchange) stageCandidate(plan mapping.Plan, graph *object.Graph, put func(object.Object) error) (c candidate, err error) {
	for _, outgoing := range plan.Outgoing {
		c.objects, c.links = append(c.objects, outgoing.Objects...), append(c.links, outgoing.Links...)
	}
	stage := func(made object.Object) error {
		graph.Add(made)
		c.objects = append(c.objects, made.ID)
		return put(made)
	}
	snapshot := new(object.Snapshot)
	for pages := plan.Space.Pages(); len(pages) > 0; pages = pages[1:] {
		if id := x.currentPageLike(pages[0], graph); id != "" {
			snapshot.Pages = append(snapshot.Pages, id)
			continue
		}
		made, err := object.Encode(pages[0])
		if err != nil {
			return c, err
		}
		if rows := pages[0].Items; len(made.Canonical) > x.maxObjectBytes() && len(rows) > 1 {
			pages = append(pages, &object.Page{Items: rows[:len(rows)/2]}, &object.Page{Items: rows[len(rows)/2:]})
			continue
		}
		snapshot.Pages = append(snapshot.Pages, made.ID)
		if err := stage(made); err != nil {
			return c, err
		}
	}
	if slices.Sort(snapshot.Pages); x.snapshot() != "" {
		snapshot.Parents = []object.ID{x.snapshot()}
	}
	made, err := object.Encode(snapshot)
	if err != nil {
		return c, err
	}
	c.snapshot = made.ID
	err = stage(made)
	return c, err
}

// currentPageLike finds a page that has not changed, which most have not.
func (x *exchange) currentPageLike(page *object.Page, graph *object.Graph) object.ID {
	current, err := object.Get[*object.Snapshot](graph, x.snapshot())
	if err != nil {
		return "" // the account is empty
	}
	sameRow := func(a, b object.Row) bool { return a.Item == b.Item && slices.Equal(a.Heads, b.Heads) }
	for _, id := range current.Pages {
		if old, err := object.Get[*object.Page](graph, id); err == nil && slices.EqualFunc(old.Items, page.Items, sameRow) {
			return id
		}
	}
	return ""
}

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
		if err := x.post(ctx, wire.AskMissing, wire.Wanted{Epoch: x.conn.Epoch, Objects: idsOf(batch)}, &answer); err != nil {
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

// blamesContent reports whether a request might pass without some of its objects.
func blamesContent(err error) bool {
	return remote.StatusOf(err) == http.StatusRequestEntityTooLarge || slices.Contains([]wire.Code{
		wire.CredentialsDetected, wire.MemoryCredentials, wire.Uninspectable, wire.MemoryDocumentLimit, wire.MemorySpaceLimit,
		wire.EntryInvalid, wire.ObjectInvalid, wire.HashMismatch,
	}, wire.CodeOf(err))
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

// commit makes a candidate current, and returns all pages of the result as one.
func (x *exchange) commit(ctx context.Context, c candidate) (wire.Result, error) {
	request := wire.Commit{
		Schema: wire.CommitSchema, Operation: newKey(x.conn.Epoch), ExpectedState: x.state.StateVersion, BaseSnapshot: x.state.Snapshot, Snapshot: c.snapshot,
	}
	op := &operation{Operation: request.Operation, Path: wire.SendCommit.Path, Session: x.session.SessionID, Expected: request.ExpectedState, Snapshot: c.snapshot, Links: c.links}
	x.progress("committing", 0, 0)
	answer, err := x.perform(ctx, op, request)
	if err != nil {
		return wire.Result{}, err
	}
	return x.readResult(ctx, op, answer.Result)
}

// maxResultBytes bounds the pages of a result together.
const maxResultBytes = 64 << 20

func (x *exchange) readResult(ctx context.Context, op *operation, result wire.Result) (wire.Result, error) {
	for pages, size := 1, 0; result.Next != nil; pages++ {
		var page outcome
		if err := x.server.Call(ctx, op.lookup(*result.Next), &page); err != nil {
			return result, err
		}
		if err := op.check(page); err != nil {
			return result, err
		}
		if size += page.size; pages > object.MaxItems || size > maxResultBytes || *result.Next == wire.OrEmpty(page.Next) {
			return result, remote.Broken("its result does not end")
		}
		result.Verification, result.Conflicts, result.Next = append(result.Verification, page.Verification...), append(result.Conflicts, page.Conflicts...), page.Next
	}
	return result, nil
}
