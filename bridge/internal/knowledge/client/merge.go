package client

import (
	"context"
	"database/sql"
	"errors"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// maxRaces bounds the rounds for files that change while they are being replaced. Then they are left for the next run.
const maxRaces = 3

// merge plans, and writes what has come in.
func (r *round) merge(ctx context.Context) error {
	return r.vault.WithFiles(ctx, engine.FilesOptions{ConfirmDeletes: r.ConfirmDeletes}, func(files *engine.Files) error {
		r.progress("comparing", 0, 0)
		if err := r.cache.write(ctx, func(put func(object.Object) error) error { return r.makePlan(ctx, files, put) }); err != nil {
			return err
		}
		if err := r.record(ctx); err != nil {
			return err
		}
		r.Conflicts, r.HeldTrees, r.Skipped = r.plan.Conflicts, files.Held(), r.plan.Skipped
		for _, skip := range files.Skipped() {
			if skipped := engine.Skipped(skip); !skipped.Ignored() {
				r.Skipped = append(r.Skipped, skipped)
			}
		}
		for _, outgoing := range r.plan.Outgoing {
			file, _ := files.Find(outgoing.Path)
			r.versions[outgoing.Path] = file.Version
		}
		return r.write(ctx, files)
	})
}

func (r *round) makePlan(ctx context.Context, files *engine.Files, put func(object.Object) error) (err error) {
	in := r.input
	in.Files, in.Joining, in.Order, in.MaxObjectBytes, in.Stage = files, !r.conn.Joined, r.order, r.x.maxObjectBytes(), put
	in.EachVersionSince = func(path, version string, visit func([]byte)) error {
		return r.vault.EachVersionSince(ctx, path, version, object.MaxSourceBytes, visit)
	}
	in.WithInterims = func(look func([]engine.InterimVersion)) error {
		return r.vault.WithInterimVersions(ctx, r.conn.GitMark, look)
	}
	in.Withheld = r.suspects.deferred()
	for path, refused := range r.conn.Refused {
		if file, _ := files.Find(path); file.Version == refused.Version {
			in.Withheld[path] = refused.Reason
		} else {
			delete(r.conn.Refused, path)
		}
	}
	if _, deferred := r.suspects.deferred()[in.Order.Path]; deferred {
		in.Order = mapping.Order{}
	}
	if r.plan, err = mapping.Make(in); err != nil || len(r.plan.Outgoing) == 0 {
		return err
	}
	r.candidate, err = r.x.stageCandidate(r.plan, in.Graph, put)
	return err
}

func (r *round) write(ctx context.Context, files *engine.Files) error {
	if len(r.plan.Incoming) == 0 {
		return nil
	}
	edits := make([]engine.FileEdit, len(r.plan.Incoming))
	for i, incoming := range r.plan.Incoming {
		edits[i] = incoming.Edit
	}
	r.progress("writing", 0, 0)
	failed, err := files.Write(ctx, edits)
	if err != nil {
		return err
	}
	var links []mapping.Link
	var unwritable error
	var raced bool
	for _, incoming := range r.plan.Incoming {
		switch failure := failed[incoming.Path]; {
		case failure == nil:
			written, _ := files.Find(incoming.Path)
			if incoming.Change.Change != engine.Deleted {
				incoming.Link.Version = written.Version
			}
			links, r.Received = append(links, incoming.Link), append(r.Received, incoming.Change)
			r.again = r.again || r.plan.Blocked
		case errors.Is(failure, engine.ErrFileChanged) && r.races < maxRaces:
			raced, r.again = true, true
		default:
			if r.Skipped = append(r.Skipped, engine.Skipped{Path: incoming.Path, Reason: failure.Error()}); fault.Is(failure, fault.WriteFailed) {
				unwritable = failure
			}
		}
	}
	if raced {
		r.races++
	}
	r.learn(links)
	ctx = context.WithoutCancel(ctx) // what was written must be accounted for
	return errors.Join(sqlite.InTx(ctx, r.db, func(tx *sql.Tx) error { return saveLinks(ctx, tx, links) }), unwritable)
}

// record saves what the plan has found to hold already, and forgets the items that the server has lost.
func (r *round) record(ctx context.Context) (err error) {
	if r.conn.GitMark, err = r.vault.GitMark(ctx); err != nil {
		return err
	}
	r.conn.Snapshot, r.conn.StateVersion, r.conn.Joined = r.x.snapshot(), r.x.state.StateVersion, r.conn.Joined || len(r.plan.Outgoing) == 0
	var lost []object.ItemID
	for item := range r.input.Links {
		if _, listed := r.input.Remote[item]; !listed {
			lost = append(lost, item)
		}
	}
	r.learn(r.plan.Agreed)
	return sqlite.InTx(ctx, r.db, func(tx *sql.Tx) error {
		return errors.Join(dropLinks(ctx, tx, lost), saveLinks(ctx, tx, r.plan.Agreed), saveRecord(ctx, tx, connectionRecord, r.conn))
	})
}

func (r *round) learn(links []mapping.Link) {
	for _, link := range links {
		r.input.Links[link.Item] = link
	}
}
