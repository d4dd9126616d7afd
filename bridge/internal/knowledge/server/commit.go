package server

import (
	"database/sql"
	"maps"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// findings are what the server says of a snapshot. They depend on nothing outside it, so they are kept once.
type findings struct {
	Verification []wire.Verification `json:"verification"`
	Conflicts    []wire.Conflict     `json:"conflicts"`
}

// approval is a snapshot that may follow the expected state.
type approval struct {
	findings
	// depths has the objects that the snapshot is the first to lead to.
	depths map[object.ID]int
}

// commit examines the snapshot without keeping other writers waiting. The swap then compares
// the state again, and the same state means the same committed objects.
func (s *Server) commit(c *call, request wire.Commit) (result wire.Result, err error) {
	var approved approval
	verdict := s.view(c.ctx, c.Account, func(t *txn) (err error) {
		if _, err := t.enter(c, request.Epoch); err != nil {
			return err
		}
		if err := t.compare(request); err != nil || request.Snapshot == t.snapshot {
			return err
		}
		approved, err = t.examine(request.Snapshot)
		return err
	})
	done, err := s.writeOnce(c, request.Operation, func(t *txn, _ session) (wire.Counts, error) {
		if err := t.compare(request); err != nil {
			return wire.Counts{}, err
		} else if verdict != nil {
			return wire.Counts{}, verdict
		}
		return wire.Counts{}, t.swap(request.Snapshot, approved)
	})
	if err != nil {
		return result, err
	}
	err = s.view(c.ctx, c.Account, func(t *txn) (err error) {
		if err = t.admit(request.Epoch); err == nil {
			result, err = t.resultPage(done, "")
		}
		return err
	})
	return result, err
}

func (t *txn) compare(request wire.Commit) error {
	if request.ExpectedState != t.version() {
		return t.refuseWithState(wire.VersionConflict)
	}
	if request.BaseSnapshot == nil {
		return nil
	}
	return orUnavailable(t.row(`SELECT 1 FROM knowledge_commits WHERE account = ? AND snapshot = ?`, t.account, request.BaseSnapshot).Scan(new(int)))
}

func (t *txn) swap(snapshot object.ID, approved approval) error {
	if snapshot != t.snapshot {
		t.snapshot, t.conflicted = snapshot, len(approved.Conflicts) > 0
		t.generation++
		t.committed += len(approved.depths)
		if err := t.settle(approved.depths); err != nil {
			return err
		}
		if err := t.exec(`INSERT INTO knowledge_commits VALUES (?, ?, ?)`, t.account, snapshot, asJSON{approved.findings}); err != nil {
			return err
		}
	}
	if !t.conflicted {
		t.lastSynced = sql.NullInt64{Int64: t.now.UnixMilli(), Valid: true}
	}
	return nil
}

// settle makes staged objects part of the current generation.
func (t *txn) settle(depths map[object.ID]int) error {
	update, err := t.tx.PrepareContext(t.ctx, `UPDATE knowledge_objects SET generation = ?, depth = ? WHERE account = ? AND id = ?`)
	if err != nil {
		return err
	}
	defer update.Close()
	for _, id := range slices.Sorted(maps.Keys(depths)) {
		result, err := update.Exec(t.generation, depths[id], t.account, id)
		if err != nil {
			return err
		}
		if rows, err := result.RowsAffected(); err != nil {
			return err
		} else if rows == 0 {
			return object.ErrMissing // its session has ended since it was examined
		}
	}
	return nil
}
