package server

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

const day = 24 * time.Hour

// accessKey is in two parts, so that this file does not look as if it held one.
var accessKey = [2]string{"AKIA" + "J7Q2M4", "X9T3W8R5KD"}

func (d *device) inventoryIDs() (ids []object.ID) {
	for page := (wire.Inventory{}); page.Next != nil || ids == nil; {
		page = ok[wire.Inventory](d.get(wire.GetInventory.Path, page.Next))
		for _, descriptor := range page.Objects {
			ids = append(ids, descriptor.ID)
		}
	}
	return ids
}

func TestClientsAreRegistered(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	ok[wire.Client](d.send(wire.Register, wire.Client{ClientID: d.id, Name: "a device's name"}))
	d.send(wire.Register, wire.Client{ClientID: d.id, Name: "another"}).refused(422, wire.IdempotencyMismatch)
	d.send(wire.Register, wire.Client{ClientID: d.epoch, Name: accessKey[0] + accessKey[1]}).refused(422, wire.CredentialsDetected)
	d.send(wire.OpenSession, wire.Session{ClientID: d.epoch, Epoch: d.epoch}).refused(404, wire.Unavailable)
}

func TestAnEmptySpace(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	ids := d.inventoryIDs()
	if !slices.Equal(ids, []object.ID{"627548ccdce1e356a1a55c342fa234f06ffdc367e3dfc13c98f3ebfebcf78de1"}) || len(ok[wire.Transfer](d.download(ids...)).Objects) != 1 {
		t.Errorf("its inventory is %v", ids)
	}
	before := d.state()
	if before.Snapshot != nil || before.UsedBytes != 0 || !*before.NeverSynced || before.Mode != wire.ModeHub || before.Status != "syncing" {
		t.Errorf("%+v", before)
	}
	d.upload(verbatim("four"))
	if got := d.state(); *got.NeverSynced || got.StateVersion != before.StateVersion || got.UsedBytes != 4 {
		t.Errorf("after an upload: %+v", got)
	}
}

func TestASessionFreezesTheInventory(t *testing.T) {
	s := newSite(t, Options{Limits: wire.Limits{PageItems: 3}})
	writer, first := s.connect("owner"), memory(root, "first")
	second, staged := memory(root, "second", first), verbatim("staged")
	ok[wire.Result](writer.publish(root, first))
	reader := s.connect("owner")
	ok[wire.Result](writer.publish(root, second, staged))
	if ids := reader.inventoryIDs(); len(ids) != 4 || !slices.IsSorted(ids) || !slices.Contains(ids, first.ID) {
		t.Errorf("frozen: %v", ids)
	}
	if got := ok[wire.Transfer](reader.download(first.ID, second.ID, staged.ID)); !slices.Equal(got.Missing, []object.ID{second.ID, staged.ID}) ||
		!reflect.DeepEqual([]wire.Parcel(got.Objects), reader.batch(first).Objects) {
		t.Errorf("before the leases: %+v", got)
	}
	if reader.lacks(second.ID, staged.ID); len(ok[wire.Transfer](reader.download(second.ID, staged.ID)).Objects) != 2 {
		t.Error("leased objects are withheld")
	}
	cursor := ok[wire.Inventory](reader.get(wire.GetInventory.Path, nil)).Next
	reader.get(wire.GetInventory.Path, new("0"+*cursor)).refused(404, wire.Unavailable)
	reader.open()
	reader.get(wire.GetInventory.Path, cursor).refused(404, wire.Unavailable)
	if ids := reader.inventoryIDs(); len(ids) != 7 || slices.Contains(ids, staged.ID) {
		t.Errorf("with history: %v", ids)
	}
}

func TestEndedSessionsReleaseWhatOnlyTheyHeld(t *testing.T) {
	s := newSite(t, Options{})
	first, second := s.connect("owner"), s.connect("owner")
	committed := ok[wire.Result](first.publish(root)).State.UsedBytes
	own, shared := verbatim("own"), verbatim("shared")
	first.upload(own, shared)
	second.lacks(shared.ID)
	ok[wire.Receipt](first.send(wire.SendAbort, first.key()))
	first.download().refused(404, wire.Unavailable)
	if got := second.lacks(root.ID, own.ID, shared.ID); !slices.Equal(got, []object.ID{own.ID}) || second.state().UsedBytes != committed+6 {
		t.Errorf("after the abort it lacks %v", got)
	}
	s.wait(day - time.Second)
	ok[wire.Transfer](second.download())
	s.wait(time.Second)
	if err := s.Tidy(t.Context()); err != nil || must(readSpace(t.Context(), s.db, "owner")).usedBytes != committed {
		t.Errorf("staged bytes are still counted: %v", err)
	}
	second.send(wire.SendUpload, second.batch(own)).refused(422, wire.SessionExpired)
	if got := second.state().Status; got != "complete" {
		t.Errorf("the status is %s", got)
	}
	if second.open(); !slices.Equal(second.lacks(root.ID, shared.ID), []object.ID{shared.ID}) {
		t.Error("the wrong objects were released")
	}
}

func TestABatchIsAllOrNothing(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	loose := append([]byte(" "), root.Canonical...)
	huge := file(after())[0].Body.(*object.Source)
	huge.Size = object.MaxSourceBytes + 1
	for code, bad := range map[wire.Code]object.Object{
		wire.ObjectInvalid:       {ID: object.Sum(loose), Canonical: loose},
		wire.HashMismatch:        {ID: object.Sum(nil), Canonical: root.Canonical},
		wire.CredentialsDetected: verbatim(accessKey[0] + accessKey[1]),
		wire.MemoryCredentials:   memory(root, accessKey[0]+accessKey[1]),
		wire.Uninspectable:       memory(root, "PK\x03\x04\x00\x00\x00"),
		wire.MemoryDocumentLimit: memory(root, strings.Repeat("é", 12_000)+"."),
		wire.BatchLimit:          encode(huge),
	} {
		d.send(wire.SendUpload, d.batch(root, bad)).refused(reasons[code].status, code)
	}
	if state := d.state(); len(d.lacks(root.ID)) != 1 || state.UsedBytes != 0 || !*state.NeverSynced {
		t.Errorf("something was stored: %+v", state)
	}
	d.upload(memory(root, strings.Repeat("é", 12_000)), verbatim("PK\x03\x04\x00\x00\x00"))
}

func TestAnnouncedLimitsAreEnforced(t *testing.T) {
	limits := wire.Limits{ObjectBytes: 400, BatchBytes: 600, BatchObjects: 2, PageItems: 1, SessionSeconds: 9}
	d := newSite(t, Options{Limits: limits, CapacityBytes: 400}).connect("owner")
	if got := d.state(); got.Limits != limits || got.CapacityBytes != 400 {
		t.Errorf("%+v", got)
	}
	a, b, c := verbatim(strings.Repeat("a", 200)), verbatim(strings.Repeat("b", 200)), verbatim("c")
	for _, objects := range [][]object.Object{{a, b}, {c, verbatim("d"), verbatim("e")}, {verbatim(strings.Repeat("f", 300))}} {
		d.send(wire.SendUpload, d.batch(objects...)).refused(413, wire.BatchLimit)
	}
	d.upload(a)
	d.upload(b)
	d.download(a.ID, b.ID).refused(413, wire.BatchLimit)
	d.download(a.ID, c.ID, root.ID).refused(413, wire.BatchLimit)
	d.send(wire.SendUpload, d.batch(c)).refused(422, wire.CapacityExceeded)
	d.upload(a)
}

func TestReceiptsSurviveARestart(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	commit, batch, abort := d.prepareCommit(root), d.batch(root, verbatim("new")), d.key()
	operations := []struct {
		route wire.Route
		key   wire.Operation
		body  any
		first reply
	}{{route: wire.SendUpload, key: batch.Operation, body: batch}, {route: wire.SendCommit, key: commit.Operation, body: commit}, {route: wire.SendAbort, key: abort, body: abort}}
	for i, o := range operations {
		operations[i].first = d.send(o.route, o.body)
	}
	want := wire.Counts{Accepted: 1, Existing: 1, Bytes: len(root.Canonical) + len(verbatim("new").Canonical)}
	if got := ok[wire.Receipt](operations[0].first); got.Counts != want || got.Operation != batch.Operation ||
		got.Request != must(wire.RequestHash(wire.SendUpload, d.session, must(json.Marshal(batch)))) {
		t.Errorf("%+v", got)
	}
	if got := ok[wire.Result](operations[1].first); *got.Receipt.PreviousState != commit.ExpectedState || got.Receipt.StateVersion != got.State.StateVersion ||
		got.State.StateVersion == commit.ExpectedState || *got.State.Snapshot != commit.Snapshot {
		t.Errorf("%+v", got)
	}
	d.wait(time.Hour)
	d.restart()
	for _, o := range operations {
		if again, read := d.send(o.route, o.body), d.get("/operations/"+o.key.OperationID, nil); again.body != o.first.body || read.body != o.first.body {
			t.Errorf("%s answered %s, then %s and %s", o.route.Path, o.first.body, again.body, read.body)
		}
	}
	d.send(wire.SendAbort, batch.Operation).refused(422, wire.IdempotencyMismatch)
	d.open()
	d.send(wire.SendUpload, batch).refused(422, wire.IdempotencyMismatch)
	d.get("/operations/unknown", nil).refused(404, wire.Unavailable)
}

func TestAnotherAccountsThingsAnswerLikeAbsentOnes(t *testing.T) {
	s := newSite(t, Options{})
	owner, other, note := s.connect("owner"), s.connect("other"), memory(root, "private")
	commit := owner.prepareCommit(root, note)
	ok[wire.Result](owner.send(wire.SendCommit, commit))
	probe := func(session, client, epoch, operation string, id object.ID) (answers []string) {
		based := other.proposal(id)
		based.BaseSnapshot = &id
		inSession, inEpoch := *other, *other
		inSession.session, inEpoch.epoch = session, epoch
		for _, got := range []reply{
			other.download(id), other.send(wire.AskMissing, wire.Wanted{Epoch: other.epoch, Objects: []object.ID{id}}),
			other.send(wire.SendCommit, other.proposal(id)), other.send(wire.SendCommit, based),
			other.get("/operations/"+operation, nil), other.send(wire.OpenSession, wire.Session{ClientID: client, Epoch: other.epoch}),
			inSession.download(id), inSession.get(wire.GetInventory.Path, nil), inSession.send(wire.SendAbort, other.key()), inSession.send(wire.SendUpload, other.batch(note)),
			inEpoch.download(id), inEpoch.get("/operations/"+operation, nil),
		} {
			answers = append(answers, strings.ReplaceAll(got.body, string(id), "ID"))
		}
		return answers
	}
	foreign := probe(owner.session, owner.id, owner.epoch, commit.OperationID, commit.Snapshot)
	if absent := probe(uuid.NewString(), uuid.NewString(), uuid.NewString(), "absent", object.Sum(nil)); !slices.Equal(foreign, absent) {
		t.Errorf("foreign: %q\nabsent: %q", foreign, absent)
	}
	batch := other.batch(note)
	batch.OperationID = commit.OperationID
	if got := ok[wire.Receipt](other.send(wire.SendUpload, batch)); got.Counts.Accepted != 1 || other.state().UsedBytes != int64(len(note.Canonical)) {
		t.Errorf("equal bytes under an equal key: %+v", got)
	}
}
