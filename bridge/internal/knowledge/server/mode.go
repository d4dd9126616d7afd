package server

import (
	"strconv"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/bridge/internal/web"
)

func (t *txn) checkMode(_ *call, request wire.ModeCheck) (wire.ModeImpact, error) {
	return t.impact(request.Mode), nil
}

// impact has no grants or shares to count, as this server has none.
func (p *space) impact(mode wire.Mode) wire.ModeImpact {
	return wire.ModeImpact{
		Check:         hashOf(string(p.version()), string(mode), strconv.FormatInt(p.usedBytes, 10)),
		ExpectedState: p.version(), Mode: mode, PersonalBytes: p.usedBytes, PendingShares: new(0),
	}
}

func (s *Server) changeMode(c *call, change wire.ModeChange) (done outcome, err error) {
	var waiting *wire.Refusal
	err = s.update(c.ctx, c.Account, func(t *txn) (err error) {
		var repeated bool
		if done, repeated, err = t.replay(change.Operation, c.hash); repeated || err != nil {
			return err
		}
		if err := t.compareMode(change); err != nil {
			return err
		}
		if t.purges(change) {
			waiting = refuse(wire.ConfirmationRequired)
			waiting.Confirmation = &wire.Confirmation{URL: web.Origin(c.request) + confirmPath}
			waiting.Confirmation.ExpiresAt, err = t.awaitConfirmation(change, c.hash)
		} else {
			done, err = t.switchMode(change, c.hash)
		}
		return err
	})
	switch {
	case err != nil:
		return done, err
	case waiting != nil:
		return done, waiting
	case change.Mode == wire.ModeLocal:
		return done, s.scrub(c.ctx) // in case the confirmation was interrupted
	}
	return done, nil
}

func (p *space) purges(change wire.ModeChange) bool {
	return p.mode == wire.ModeHub && change.Mode == wire.ModeLocal
}

func (t *txn) compareMode(change wire.ModeChange) error {
	if change.Epoch != t.epoch {
		return t.refuseWithState(wire.EpochChanged)
	}
	if change.ExpectedState != t.version() || t.purges(change) && wire.OrEmpty(change.Check) != t.impact(change.Mode).Check {
		return t.refuseWithState(wire.VersionConflict)
	}
	return nil
}

// switchMode leaves the account empty, whichever way it goes. The way back to hub also starts an epoch.
func (t *txn) switchMode(change wire.ModeChange, hash object.ID) (outcome, error) {
	receipt := wire.Receipt{Operation: change.Operation, Request: hash, PreviousState: new(t.version())}
	if change.Mode == t.mode {
		return t.record(wire.ChangeMode, receipt)
	}
	for _, table := range []string{"objects", "sessions", "clients", "commits", "purges"} {
		if err := t.exec(`DELETE FROM knowledge_`+table+` WHERE account = ?`, t.account); err != nil {
			return outcome{}, err
		}
	}
	if err := t.exec(`DELETE FROM knowledge_operations WHERE account = ? AND route != ?`, t.account, wire.ChangeMode.Path); err != nil {
		return outcome{}, err
	}
	emptied := newSpace(t.account)
	emptied.mode, emptied.everSynced, emptied.unscrubbed = change.Mode, true, t.unscrubbed
	if change.Mode == wire.ModeLocal {
		emptied.epoch = t.epoch
	}
	t.space = emptied
	return t.record(wire.ChangeMode, receipt)
}
