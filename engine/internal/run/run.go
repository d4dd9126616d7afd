// Package run is one sync run: export, gate, merge, push, import, record.
//
// Every step first puts its objects or files on the disk and then moves the position
// in one transaction, so that after a kill the next run takes up from the last move.
package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/engine/internal/merge"
	"github.com/coffer-sync/coffer/engine/internal/state"
	"github.com/coffer-sync/coffer/internal/lock"
	"github.com/coffer-sync/coffer/workspace"
)

// Plan is everything that a run is given. The caller holds the run lock.
type Plan struct {
	Repo   *workspace.Repo
	State  *state.Store
	Areas  area.Set
	Remote workspace.Remote
	// VaultLock is held while areas are read or written, and never over the network.
	VaultLock lock.File
	// MaxFileBytes is the largest file that the working tree shows.
	MaxFileBytes int64

	MachineID, MachineName string
	Now                    time.Time

	NoMerge, NoPush, DryRun bool
	Choice                  merge.Choice
	// Amend, if set, makes a change of its own after the merge. It is pushed and imported like any other.
	Amend    Amendment
	Progress func(step string, done, total int)
}

// Amendment returns the edits to make on top of head.
type Amendment func(ctx context.Context, rules merge.Rules, head workspace.ID) (subject string, edits []workspace.Edit, err error)

// Result is what a run did, also when it failed part of the way.
type Result struct {
	Sent, Received []workspace.Change
	// Unsent counts the changes that are committed here and not on the remote.
	Unsent int
	// Ahead says that the head is not on the remote, even if no content is waiting.
	Ahead  bool
	Pushes int
	// Arrived lists the commits that came from other machines, newest first.
	Arrived []*workspace.Commit
	// Deleter is the commit that made the first of the received deletions.
	Deleter   *workspace.Commit
	Conflicts []workspace.Conflict
	Clashes   []string
	Held      []string
	// Skipped is what the scans passed over, and Declined what could not be stored or imported.
	Skipped, Declined []area.Skip
	Quarantined       []area.Quarantine
	// Imported says that the run got as far as the import, so Declined and Quarantined are complete.
	Imported bool
	// PreviouslySkipped lists, in order, what the run before passed over.
	PreviouslySkipped []string
	Notes             []string
	// Amended says that the plan's amendment has been made.
	Amended bool
	// Restored is what the amendment changed.
	Restored []workspace.Change
	// Again says that another run would see more.
	Again bool
}

type run struct {
	Plan
	Result
	rules merge.Rules

	position, saved state.Position
	base            workspace.ID // the base as a tree
	newConflicts    []state.Conflict
	heldAreas       area.Set
	mirror          *mirror
	caughtUp        bool // the files of the recorded head are all in the vault
	resumed         bool // until then, the workspace may hold what the position does not know
}

// errClash ends a run that needs a person; Result.Clashes says where.
var errClash = errors.New("a file meets a folder")

// Do carries out a plan.
func Do(ctx context.Context, plan Plan) (Result, error) {
	r := &run{Plan: plan, mirror: &mirror{repo: plan.Repo, limit: plan.MaxFileBytes}}
	r.rules = merge.Rules{Repo: plan.Repo, Areas: plan.Areas, Machine: plan.MachineID, Now: plan.Now, Choice: plan.Choice}
	err := r.steps(ctx)
	if errors.Is(err, errClash) {
		err = nil
	}
	if finishErr := r.finish(ctx); err == nil {
		err = finishErr
	}
	return r.Result, err
}

func (r *run) steps(ctx context.Context) error {
	fetch := r.startFetch(ctx)
	defer fetch.stop()
	if err := r.resume(ctx, fetch); err != nil {
		return err
	}
	r.resumed = true
	if err := r.export(ctx); err != nil {
		return err
	}
	remote, exchangeErr := fetch.wait()
	if exchangeErr == nil {
		exchangeErr = r.exchange(ctx, remote)
	}
	// What is already merged is imported even if the remote is away or declines a push.
	if exchangeErr != nil && !isTransport(exchangeErr) {
		return exchangeErr
	}
	if err := r.amend(ctx); err != nil {
		return err
	}
	if err := r.importHead(ctx); err != nil {
		return err
	}
	return exchangeErr
}

// finish lets the refs and the working tree follow the recorded head.
func (r *run) finish(ctx context.Context) error {
	_ = r.mirror.wait() // reported below, if it is still the last
	if r.DryRun || !r.resumed || r.saved.Head.IsZero() {
		return nil
	}
	if here, err := r.Repo.HasCommit(r.saved.Head); err != nil || !here {
		return err
	}
	unsent, err := r.contentChanges(r.saved.Merged, r.saved.Head)
	if r.Unsent, r.Ahead = len(unsent), r.saved.Head != r.saved.Merged; err != nil {
		return err
	}
	if err := r.Repo.SetHead(r.saved.Head); err != nil {
		return err
	}
	if r.caughtUp {
		if err := r.Repo.SetImported(r.saved.Head); err != nil {
			return err
		}
	}
	// Neither of these holds anything of the user's, so their failure is only a note.
	r.mirror.start(ctx, r.saved.Head)
	if err := r.mirror.wait(); err != nil {
		r.Notes = append(r.Notes, "the copy in sync/ is not up to date: "+err.Error())
	}
	if err := r.Repo.Tidy(); err != nil {
		r.Notes = append(r.Notes, "the workspace was not repacked: "+err.Error())
	}
	return nil
}

// commit saves a commit of this machine's and makes it the head, not yet recorded.
func (r *run) commit(c workspace.Commit) error {
	c.MachineID, c.Author, c.Time = r.MachineID, r.MachineName, r.Now
	id, err := r.Repo.Commit(c)
	if err == nil {
		r.position.Head = id
	}
	return err
}

// record moves the saved position.
func (r *run) record(ctx context.Context) error {
	if !r.DryRun && !r.position.Equal(r.saved) {
		if err := r.State.Advance(ctx, r.position, r.newConflicts); err != nil {
			return err
		}
	}
	r.saved, r.newConflicts = r.position, nil
	return nil
}

// setBase makes tree the base, expressed as its difference from a commit.
func (r *run) setBase(commit, tree workspace.ID) error {
	committed, err := r.Repo.TreeOf(commit)
	if err != nil {
		return err
	}
	differences, err := r.Repo.Diff(committed, tree)
	if err != nil {
		return err
	}
	r.base, r.position.BaseCommit, r.position.Exceptions = tree, commit, nil
	for _, difference := range differences {
		r.position.Exceptions = append(r.position.Exceptions, workspace.Edit{Path: difference.Path, Entry: difference.To})
	}
	return nil
}

func (r *run) headSide() (merge.Side, error) { return r.side(r.position.Head) }

func (r *run) side(commit workspace.ID) (merge.Side, error) {
	tree, err := r.Repo.TreeOf(commit)
	return merge.Side{Tree: tree, Commit: commit}, err
}

func (r *run) contentChanges(from, to workspace.ID) ([]workspace.Change, error) {
	changes, err := r.Repo.DiffCommits(from, to)
	return r.Areas.Content(changes), err
}

// noteConflicts reports the conflicts that concern this machine, and stores them all.
func (r *run) noteConflicts(conflicts []workspace.Conflict, settledHere bool) {
	for _, c := range conflicts {
		concerned := settledHere || c.Winner == r.MachineID || c.Loser == r.MachineID
		r.newConflicts = append(r.newConflicts, state.Conflict{Conflict: c, Seen: !concerned})
		if concerned {
			r.Conflicts = append(r.Conflicts, c)
		}
	}
}

func parents(commits ...workspace.ID) []workspace.ID {
	return slices.DeleteFunc(commits, workspace.ID.IsZero)
}
