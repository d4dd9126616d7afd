package server

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/fault"
)

func (s *site) filesHold(text string) bool {
	for _, file := range must(os.ReadDir(s.dir)) {
		if bytes.Contains(must(os.ReadFile(filepath.Join(s.dir, file.Name()))), []byte(text)) {
			return true
		}
	}
	return false
}

func TestAPurgeWaitsForConfirmation(t *testing.T) {
	d := newSite(t, Options{CapacityBytes: 5000}).connect("owner")
	commit := d.prepareCommit(root)
	used := ok[wire.Result](d.send(wire.SendCommit, commit)).State.UsedBytes
	change, _ := d.askToPurge()
	expiry := d.clock().Add(10 * time.Minute)
	d.wait(time.Minute)
	d.restart()
	confirmation := d.send(wire.ChangeMode, change).refused(403, wire.ConfirmationRequired).Confirmation
	pending := must(d.PendingPurges(t.Context()))
	if len(pending) != 1 || pending[0].Bytes != used || !confirmation.ExpiresAt.Equal(expiry) || d.state().Snapshot == nil {
		t.Fatalf("%+v, %+v", pending, confirmation)
	}
	if page := d.do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, confirmation.URL, nil))); !strings.Contains(page.body, "coffer bridge confirm") {
		t.Errorf("the page says %s", page.body)
	}
	d.get("/operations/"+change.OperationID, nil).refused(404, wire.Unavailable)

	// The command that confirms has none of the server's options.
	if err := New(d.db, Options{Now: d.clock}).Confirm(t.Context(), "owner", pending[0].Request); err != nil {
		t.Fatal(err)
	}
	first := d.send(wire.ChangeMode, change)
	got := ok[wire.ModeResult](first)
	if state := d.state(); state.Mode != wire.ModeLocal || state.Snapshot != nil || state.UsedBytes != 0 || *state.NeverSynced || state.Status != "idle" ||
		got.Receipt.StateVersion != state.StateVersion || *got.Receipt.PreviousState != change.ExpectedState || got.State.CapacityBytes != 5000 {
		t.Errorf("%+v after %+v", state, got)
	}
	d.send(wire.SendCommit, commit).refused(409, wire.ModeIsLocal)
	d.send(wire.OpenSession, wire.Session{ClientID: d.id, Epoch: d.epoch}).refused(409, wire.ModeIsLocal)

	back := d.modeChange(wire.ModeHub)
	returned := d.send(wire.ChangeMode, back)
	if got := ok[wire.ModeResult](returned); got.State.Epoch == d.epoch || got.Receipt.Epoch != d.epoch || d.send(wire.ChangeMode, back).body != returned.body {
		t.Errorf("back in hub: %+v", got)
	}
	if d.get("/operations/"+change.OperationID, nil).body != first.body || d.send(wire.ChangeMode, change).body != first.body || d.state().Mode != wire.ModeHub {
		t.Error("the purge's receipt did not outlive its epoch")
	}
	d.get("/operations/"+commit.OperationID, nil).refused(409, wire.EpochChanged)
	d.send(wire.ChangeMode, d.modeChange(wire.ModeLocal)).refused(409, wire.EpochChanged)
	if d.send(wire.SendCommit, commit).refused(409, wire.EpochChanged).State == nil || len(d.connect("owner").lacks(root.ID)) != 1 {
		t.Error("the new epoch is not announced, or not empty")
	}
}

func TestAStaleOrExpiredPurgeIsNeverPerformed(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	commit := d.prepareCommit(root)
	for _, change := range []func(){func() { ok[wire.Result](d.send(wire.SendCommit, commit)) }, func() { d.upload(verbatim("more")) }} {
		request, confirm := d.askToPurge()
		change()
		if err := confirm(); wire.CodeOf(err) != wire.VersionConflict {
			t.Errorf("after a change: %v", err)
		}
		d.send(wire.ChangeMode, request).refused(409, wire.VersionConflict)
	}
	_, confirm := d.askToPurge()
	d.wait(10 * time.Minute)
	if err := confirm(); !fault.Is(err, fault.NotFound) || len(must(d.PendingPurges(t.Context()))) > 0 {
		t.Errorf("after ten minutes: %v", err)
	}
	if got := ok[wire.ModeResult](d.send(wire.ChangeMode, d.modeChange(wire.ModeHub))); got.State.Epoch != d.epoch || *got.State.Snapshot != commit.Snapshot {
		t.Errorf("asking for the current mode: %+v", got)
	}
}

func TestAPurgeLeavesNoByteInTheFiles(t *testing.T) {
	s := newSite(t, Options{})
	d, other := s.connect("owner"), s.connect("other")
	const chunk = "a chunk to forget"
	kept, note := memory(root, "the other account's"), memory(root, strings.Repeat("a memory to forget ", 1000))
	ok[wire.Result](other.publish(root, kept))
	d.upload(memory(root, "released earlier"))
	ok[wire.Receipt](d.send(wire.SendAbort, d.key()))
	d.open()
	ok[wire.Client](d.send(wire.Register, wire.Client{ClientID: d.epoch, Name: "a laptop to forget"}))
	ok[wire.Result](d.publish(append(file(after(), chunk), root, note, folder(root, "a folder to forget"))...))
	d.upload(memory(root, "only staged"))
	traces := []string{"memory to forget", "folder to forget", "laptop to forget", "released earlier", "only staged", base64.StdEncoding.EncodeToString([]byte(chunk)), string(note.ID)}
	for _, held := range []bool{true, false} {
		if !held {
			d.purge()
		}
		for _, trace := range traces {
			if s.filesHold(trace) != held {
				t.Errorf("%q in the files should be %v", trace, held)
			}
		}
	}
	if got := ok[wire.Transfer](other.download(kept.ID)); len(got.Objects) != 1 || object.Sum(got.Objects[0].Canonical) != kept.ID {
		t.Errorf("the other account has %+v", got)
	}
}

func TestAnInterruptedPurgeIsFinished(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	ok[wire.Result](d.publish(root, memory(root, "to forget")))
	change := d.modeChange(wire.ModeLocal)
	err := d.update(t.Context(), "owner", func(t *txn) error {
		t.unscrubbed++
		_, err := t.switchMode(change, object.Sum(nil))
		return err
	})
	if err != nil || d.state().Status != "purging" || !d.filesHold("to forget") {
		t.Fatalf("%v, %+v", err, d.state())
	}
	if err := d.Tidy(t.Context()); err != nil || d.state().Status != "idle" || d.filesHold("to forget") {
		t.Errorf("%v, %+v", err, d.state())
	}
}
