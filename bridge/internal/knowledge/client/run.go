package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

// Every snapshot makes the history one level deeper for good, and other clients stop at 512.
const (
	warningDepth       = 400
	automaticDepth     = 480
	automaticCommitGap = time.Hour
)

const (
	// maxSetbacks bounds the rounds that begin again after a lost race or an expired session.
	maxSetbacks = 8
	raceJitter  = 100 * time.Millisecond
	// maxRounds leaves room to find some files that the server refuses without naming them.
	maxRounds = 64
)

// RunOptions vary a run.
type RunOptions struct {
	// ConfirmDeletes sends the deletions of held trees.
	ConfirmDeletes bool
	Progress       Progress

	order mapping.Order
	// automatic commits at most hourly. peek does no more than ask whether the server has moved.
	automatic, peek bool
	receiveOnly     bool
}

// Report is what a run did. Its lists are never nil.
type Report struct {
	Summary
	Sent     []engine.Change `json:"sent"`
	Received []engine.Change `json:"received"`
	// Snapshots counts the commits that the run made.
	Snapshots int `json:"snapshots"`
	// Err is why the state is error or waiting.
	Err *engine.Error `json:"-"`
}

type run struct {
	*visit
	RunOptions
	Report
	// suspects are the changes among which is one that made a commit fail.
	suspects  suspects
	commitErr error
	metGit    bool
	races     int
	keep      []object.ID // what the cache still needs
}

// Sync does one run. An error means that none began; how one ended is in the Report.
func (c *Client) Sync(ctx context.Context, opts RunOptions) (report *Report, err error) {
	err = c.withVisit(ctx, opts.Progress, func(v *visit) error {
		report, err = v.run(ctx, opts, v.dial(ctx))
		return err
	})
	return report, err
}

// Resolve is a run that ends the conflict at a path. It keeps the file as it is here, unless head or theirs chooses another version.
func (c *Client) Resolve(ctx context.Context, path, head string, theirs bool, opts RunOptions) (*Report, error) {
	opts.order = mapping.Order{Path: path, Head: head, Theirs: theirs}
	return c.Sync(ctx, opts)
}

// EnableMemory is a run that sets whether the account's agents load a memory.
func (c *Client) EnableMemory(ctx context.Context, path string, enabled bool, opts RunOptions) (*Report, error) {
	if opts.order = (mapping.Order{Path: path, State: object.Disabled}); enabled {
		opts.order.State = object.Enabled
	}
	return c.Sync(ctx, opts)
}

// run does the rounds, unless failure says that it cannot, and records how it ended.
func (v *visit) run(ctx context.Context, opts RunOptions, failure error) (*Report, error) {
	r := &run{visit: v, RunOptions: opts, Report: Report{Summary: v.conn.Last}}
	// A person's run offers everything again, unless it takes up a search for what is refused.
	if !opts.automatic && !v.conn.Sifting || v.conn.Refused == nil {
		v.conn.Refused = map[string]refusal{}
	}
	v.conn.Sifting = false
	if failure == nil {
		failure = r.rounds(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if order, wrong := errors.AsType[mapping.OrderError](failure); wrong {
		return nil, order.Unwrap()
	}
	if errors.Is(failure, errNoNews) {
		return &r.Report, nil
	}
	r.conclude(failure)
	v.conn.Last = r.Summary
	return &r.Report, v.save(ctx)
}

var errNoNews = errors.New("the server has not moved")

func (r *run) rounds(ctx context.Context) error {
	if err := r.recoverJournal(ctx); err != nil {
		return err
	}
	for round, setbacks := 1, 0; round <= maxRounds; round++ {
		again, err := r.round(ctx)
		switch {
		case isSetback(err) && setbacks < maxSetbacks:
			setbacks++
			if err := r.sleep(ctx, rand.N(time.Duration(setbacks)*raceJitter)); err != nil {
				return err
			}
		case err != nil:
			return err
		case !again:
			return r.cache.prune(ctx, r.keep)
		}
	}
	if r.commitErr == nil {
		return fault.New(fault.BridgeFailed, "the run did not come to an end in %d rounds", maxRounds).WithHint("nothing is lost; go on with: coffer bridge sync")
	}
	r.conn.Sifting = true
	return fault.New(fault.BridgeFailed, "the server refuses many files without naming them: %w", r.commitErr).WithHint("run it again to find more of them: coffer bridge sync")
}

// isSetback reports whether a fresh look at the server will either mend a failure or explain it.
func isSetback(err error) bool {
	codes := []wire.Code{wire.VersionConflict, wire.SessionExpired, wire.EpochChanged, wire.ModeIsLocal, wire.ObjectMissing, wire.Unavailable}
	return errors.Is(err, errOvertaken) || slices.Contains(codes, wire.CodeOf(err)) && !isUnauthorized(err)
}

var errLocal = errors.New("the account keeps nothing on the server")

func (r *run) checkAccount(state wire.State) error {
	switch {
	case state.Mode == wire.ModeLocal:
		return errLocal
	case state.Epoch != r.conn.Epoch:
		return fault.New(fault.BridgeWaiting, "the account has been reset on the server, so nothing is sent or received").
			WithHint("to upload this vault again: coffer bridge mode synced")
	case r.peek && state.StateVersion == r.conn.StateVersion && r.conn.Last.LastError == nil:
		return errNoNews
	}
	return nil
}

func (r *run) conclude(failure error) {
	r.State, r.LastError, r.Hint = Clean, nil, nil
	if refusal, ok := errors.AsType[*wire.Refusal](failure); ok && refusal.Confirmation != nil {
		failure = awaitConfirmation(refusal.Confirmation)
	}
	switch {
	case errors.Is(failure, errLocal):
		r.Summary = Summary{State: Local, LastSyncAt: r.LastSyncAt}
	case failure != nil:
		r.Err = fault.From(explain(r.conn.URL, failure))
		if r.State, r.LastError, r.Hint = Failed, &r.Err.Message, &r.Err.Hint; r.Err.Code == fault.BridgeWaiting {
			r.State = Waiting
		}
	case len(r.Conflicts)+len(r.HeldTrees) > 0:
		r.State = Conflicted
		fallthrough
	default:
		r.LastSyncAt = new(r.now().UTC().Truncate(time.Second))
	}
	slices.SortStableFunc(r.Skipped, func(a, b engine.Skipped) int { return strings.Compare(a.Path, b.Path) })
	r.Summary, r.Sent, r.Received = r.withLists(), listOf(r.Sent), listOf(r.Received)
}

// mayCommit keeps automatic runs from spending the history's depth.
func (r *run) mayCommit() bool {
	recent := r.conn.CommittedAt != nil && r.now().Sub(*r.conn.CommittedAt).Abs() < automaticCommitGap
	return !r.receiveOnly && (!r.automatic || r.Depth < automaticDepth && (!recent || r.Snapshots > 0))
}

func depthWarning(depth int) []string {
	if depth < warningDepth {
		return nil
	}
	return []string{fmt.Sprintf("the account's history is %d levels deep; automatic commits stop at %d, and other clients at 512. "+
		"Start it afresh: `coffer bridge mode local`, then `coffer bridge mode synced`", depth, automaticDepth)}
}
