package client

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/oklog/ulid/v2"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// operation is a write to the server. The journal holds the last one, until its outcome is known.
type operation struct {
	wire.Operation
	Path    string    `json:"path"`
	Session string    `json:"session"`
	Hash    object.ID `json:"hash"`
	// Body is left out of the journal for an upload, which the next plan repeats if it must.
	Body json.RawMessage `json:"body,omitempty"`

	// What a commit or a change of mode expects, and what holds once it is done.
	Expected object.ID      `json:"expected,omitempty"`
	Snapshot object.ID      `json:"snapshot,omitempty"`
	Links    []mapping.Link `json:"links,omitempty"`
	// Confirmation is set while a purge waits for the account's holder.
	Confirmation *wire.Confirmation `json:"confirmation,omitempty"`
}

func (o *operation) route() wire.Route { return wire.Route{Method: http.MethodPost, Path: o.Path} }

func newKey(epoch string) wire.Operation {
	return wire.Operation{Epoch: epoch, OperationID: ulid.Make().String()}
}

// outcome is the answer to any operation. An upload's or an abort's is a bare receipt.
type outcome struct {
	wire.Result
	receipt wire.Receipt
	size    int
}

func (o *outcome) UnmarshalJSON(answer []byte) error {
	*o = outcome{size: len(answer)}
	if err := json.Unmarshal(answer, &o.Result); err != nil {
		return err
	}
	if o.receipt = o.Receipt; o.receipt.OperationID != "" {
		return nil
	}
	return json.Unmarshal(answer, &o.receipt)
}

// perform journals an operation and sends it.
func (v *visit) perform(ctx context.Context, op *operation, request any) (answer outcome, err error) {
	if op.Body, err = json.Marshal(request); err != nil {
		return answer, err
	}
	if upload, ok := request.(wire.Upload); ok {
		op.Hash = wire.UploadHash(op.Session, upload)
	} else if op.Hash, err = wire.RequestHash(op.route(), op.Session, op.Body); err != nil {
		return answer, err
	}
	entry := *op
	if op.route() == wire.SendUpload {
		entry.Body = nil
	}
	if err := saveRecord(ctx, v.db, journalRecord, entry); err != nil {
		return answer, err
	}
	return v.complete(ctx, op, false)
}

// complete sends an operation until its outcome is known. Once it may have arrived, it asks for the receipt before each repeat.
func (v *visit) complete(ctx context.Context, op *operation, mayHaveArrived bool) (answer outcome, err error) {
	err = v.server.Persist(ctx, func() error {
		if mayHaveArrived {
			err := v.server.Once(ctx, op.lookup(""), &answer)
			if remote.StatusOf(err) != http.StatusNotFound || op.Body == nil || v.hasLapsed(op) {
				return err
			}
		}
		err := v.server.Once(ctx, remote.Request{Route: op.route(), ID: op.Session, Body: op.Body}, &answer)
		mayHaveArrived = mayHaveArrived || remote.StatusOf(err) != http.StatusTooManyRequests
		return err
	})
	if err == nil {
		err = op.check(answer)
	}
	return answer, v.settle(context.WithoutCancel(ctx), op, answer, err)
}

// hasLapsed reports whether a purge was not confirmed in time. Sending it again would ask anew.
func (v *visit) hasLapsed(op *operation) bool {
	return op.Confirmation != nil && v.now().After(op.Confirmation.ExpiresAt)
}

func (o *operation) lookup(cursor string) remote.Request {
	return remote.Request{Route: wire.GetOperation, ID: o.OperationID, Query: pageQuery(o.Epoch, cursor)}
}

func pageQuery(epoch, cursor string) url.Values {
	query := url.Values{"epoch": {epoch}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	return query
}

func (o *operation) check(answer outcome) error {
	receipt, state := answer.receipt, answer.State
	switch {
	case receipt.Operation != o.Operation || receipt.Request != o.Hash:
		return remote.Broken("its receipt is for another request")
	case o.Expected == "":
		return nil
	case wire.OrEmpty(receipt.PreviousState) != o.Expected || receipt.StateVersion != state.StateVersion:
		return remote.Broken("its receipt is for another state")
	case o.Snapshot != "" && wire.OrEmpty(state.Snapshot) != o.Snapshot:
		return remote.Broken("it committed another snapshot")
	}
	return checkState(state)
}

// settle records an outcome. The operation stays in the journal for as long as it may yet prove to be done.
func (v *visit) settle(ctx context.Context, op *operation, answer outcome, failure error) error {
	switch {
	case confirmationOf(failure) != nil && op.route() == wire.ChangeMode:
		op.Confirmation = confirmationOf(failure)
		return errors.Join(failure, saveRecord(ctx, v.db, journalRecord, op))
	case isFinalRefusal(failure):
		return errors.Join(failure, clearJournal(ctx, v.db))
	case failure != nil, op.route() == wire.SendUpload: // another operation always follows an upload, and takes its place
		return failure
	}
	return sqlite.InTx(ctx, v.db, func(tx *sql.Tx) error {
		switch op.route() {
		case wire.ChangeMode:
			return v.conn.startOver(ctx, tx, answer.State.Epoch)
		case wire.SendCommit:
			v.conn.Snapshot, v.conn.StateVersion, v.conn.CommittedAt = op.Snapshot, answer.State.StateVersion, new(v.timestamp())
			if err := errors.Join(saveLinks(ctx, tx, op.Links), v.conn.save(ctx, tx)); err != nil {
				return err
			}
		}
		return clearJournal(ctx, tx)
	})
}

// recoverJournal finds out what became of an operation that an earlier run left in the journal.
func (v *visit) recoverJournal(ctx context.Context) error {
	var op operation
	if found, err := loadRecord(ctx, v.db, journalRecord, &op); err != nil || !found {
		return err
	}
	_, err := v.complete(ctx, &op, true)
	switch {
	case errors.Is(err, remote.ErrAnswer), remote.StatusOf(err) == http.StatusInternalServerError:
		// It may be the same for ever. The next run finds out from the objects what the server has.
		return errors.Join(err, clearJournal(ctx, v.db))
	case isFinalRefusal(err) && wire.CodeOf(err) != wire.ConfirmationRequired:
		return nil
	}
	return err
}
