package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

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

// remarks words what the server has found in a commit that it took.
func remarks(result wire.Result) (lines []string) {
	unverified := slices.DeleteFunc(result.Verification, func(v wire.Verification) bool { return v.Status == wire.Verified })
	if len(unverified) > 0 {
		lines = append(lines, fmt.Sprintf("the server could not verify %d of the entries; see why: coffer bridge verify", len(unverified)))
	}
	misplaced := slices.DeleteFunc(result.Conflicts, func(c wire.Conflict) bool { return len(c.Heads) != 1 })
	if len(misplaced) > 0 {
		lines = append(lines, fmt.Sprintf("the server sees %d items in a deleted, disputed or twice-named folder, or equal to another entry", len(misplaced)))
	}
	return lines
}
