package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

// round is one pass from the server's state to a commit on top of it.
type round struct {
	*run
	x         *exchange
	input     mapping.Input
	plan      mapping.Plan
	candidate candidate
	versions  map[string]string // of the outgoing files
	again     bool
}

func (r *run) round(ctx context.Context) (again bool, err error) {
	state, err := readState(ctx, r.server)
	if err == nil {
		err = r.checkAccount(state)
	}
	if err != nil {
		return false, err
	}
	r.peek = false
	this := &round{run: r, x: &exchange{visit: r.visit, state: state}, versions: map[string]string{}}
	for _, step := range []func(context.Context) error{this.download, this.meetGit, this.merge, this.send} {
		if err := step(ctx); err != nil {
			return false, err
		}
	}
	// Ending a session releases what it has uploaded, which a further round may still commit.
	if !this.again {
		this.x.end(ctx)
	}
	if this.plan.Overflow > 0 && !this.again {
		return false, fault.New(fault.BridgeFailed, "no new file was sent: the vault needs %d items, and an account holds %d", this.plan.Overflow, object.MaxItems).
			WithHint("bridge a part of it: coffer bridge connect %s --only PATH", r.conn.URL)
	}
	return this.again, nil
}

func (r *round) download(ctx context.Context) error {
	account, err := r.x.download(ctx)
	if err != nil {
		return err
	}
	r.Items, r.Depth, r.Warnings = len(account.space), account.depth, depthWarning(account.depth)
	r.input = mapping.Input{Graph: account.graph, Remote: account.space, Only: r.conn.Only, Bytes: r.cache.bytes}
	if r.input.Links, err = loadLinks(ctx, r.db); err != nil {
		return err
	}
	wanted, err := mapping.Wanted(r.input)
	if err != nil {
		return err
	}
	return r.x.fetch(ctx, wanted, "receiving")
}

// meetGit syncs with the git remote between the download and the plan. Every machine does, so
// git has brought whatever another machine sent to the server, and the two never disagree.
func (r *round) meetGit(ctx context.Context) error {
	if r.x.snapshot() == r.conn.Snapshot && (r.metGit || r.automatic) {
		return nil
	}
	r.metGit = true
	// A vault may have no remote, or be offline from it. `coffer sync status` tells.
	_, _ = r.vault.Sync(ctx, engine.SyncOptions{ConfirmDeletes: r.ConfirmDeletes, Progress: r.progress})
	return ctx.Err()
}

func (r *round) send(ctx context.Context) error {
	if len(r.plan.Outgoing) == 0 || !r.mayCommit() {
		r.again = r.suspects.acquit() || r.again
		return r.noteNeeds(ctx, r.x.snapshot())
	}
	refused, err := r.x.upload(ctx, r.candidate.objects)
	if err != nil || len(refused) > 0 {
		return r.withhold(refused, err)
	}
	result, err := r.x.commit(ctx, r.candidate)
	if blamesContent(err) {
		return r.narrowDown(err)
	} else if err != nil {
		return err
	}
	return r.committed(ctx, result)
}

func (r *round) committed(ctx context.Context, result wire.Result) (err error) {
	if _, deferred := r.suspects.deferred()[r.order.Path]; !deferred {
		r.order = mapping.Order{}
	}
	r.Snapshots, r.conn.Joined, r.again = r.Snapshots+1, true, r.suspects.acquit() || r.again || r.plan.Again
	for _, outgoing := range r.plan.Outgoing {
		// A folder is news only if it moved. Otherwise its files tell.
		if listed := len(r.Sent) > 0 && r.Sent[len(r.Sent)-1].Path == outgoing.Path; !listed && (!strings.HasSuffix(outgoing.Path, "/") || outgoing.Change.Change == engine.Moved) {
			r.Sent = append(r.Sent, outgoing.Change)
		}
	}
	r.learn(r.candidate.links)
	r.input.Remote, r.Items, r.Depth = r.plan.Space, len(r.plan.Space), max(r.Depth, 3)+1
	r.Warnings = append(depthWarning(r.Depth), r.remarks(result)...)
	if err := r.cache.accept(ctx, r.candidate.snapshot, r.Depth, r.candidate.objects); err != nil {
		return err
	}
	return r.noteNeeds(ctx, r.candidate.snapshot)
}

// noteNeeds spares the current pages, and the bytes of conflicts and of files that could not be written.
func (r *round) noteNeeds(ctx context.Context, snapshot object.ID) error {
	pages, err := r.cache.pagesOf(ctx, snapshot)
	if err != nil {
		return err
	}
	wanted, err := mapping.Wanted(r.input)
	r.keep = slices.Concat(pages, wanted)
	return err
}

// remarks words what the server has found in a commit that it took.
func (r *round) remarks(result wire.Result) (remarks []string) {
	unverified := slices.DeleteFunc(result.Verification, func(v wire.Verification) bool { return v.Status == wire.Verified })
	if len(unverified) > 0 {
		remarks = append(remarks, fmt.Sprintf("the server could not verify %d of the entries; see why: coffer bridge verify", len(unverified)))
	}
	misplaced := slices.DeleteFunc(result.Conflicts, func(c wire.Conflict) bool { return len(c.Heads) != 1 })
	if len(misplaced) > 0 {
		remarks = append(remarks, fmt.Sprintf("the server sees %d items in a deleted, disputed or twice-named folder, or equal to another entry", len(misplaced)))
	}
	return remarks
}
