package server

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

func TestRefusedCommitsChangeNothing(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	a := folder(root, "a")
	b, base := folder(a, "b"), memory(root, "base")
	left, right := memory(root, "left", base), memory(root, "right", base)
	d.upload(base)
	before := ok[wire.Result](d.publish(root, a, b, left, right)).State
	with := func(more ...object.Object) []object.Object { return append(more, root, a, b, left, right) }
	source := func(change func(*object.Source)) []object.Object {
		objects := file(after(), "text")
		change(objects[0].Body.(*object.Source))
		return with(encode(objects[0].Body), objects[1])
	}
	for name, c := range map[string]struct {
		objects []object.Object
		code    wire.Code
	}{
		"an item dropped":       {[]object.Object{root, a, left, right}, wire.VersionConflict},
		"a head dropped":        {[]object.Object{root, a, b, left}, wire.VersionConflict},
		"a head set back":       {[]object.Object{root, a, b, base}, wire.VersionConflict},
		"an ancestor as a head": {with(base), wire.ObjectInvalid},
		"a missing chunk":       {with(file(after(), "never sent")[0]), wire.ObjectMissing},
		"a missing parent":      {with(memory(root, "x", memory(root, "never sent"))), wire.ObjectMissing},
		"a missing folder":      {with(memory(folder(root, "never sent"), "x")), wire.ObjectInvalid},
		"a memory as a folder":  {with(memory(left, "x")), wire.ObjectInvalid},
		"a second root":         {with(encode(&object.Directory{Lineage: after()})), wire.ObjectInvalid},
		"a deleted root":        {[]object.Object{deletion(root), a, b, left, right}, wire.ObjectInvalid},
		"a folder cycle":        {[]object.Object{root, folder(b, "a", a), b, left, right}, wire.ObjectInvalid},
		"a chunk of other kind": {source(func(s *object.Source) { s.Chunks[0] = root.ID }), wire.ObjectInvalid},
		"a wrong size":          {source(func(s *object.Source) { s.Size++ }), wire.ObjectInvalid},
		"a wrong raw hash":      {source(func(s *object.Source) { s.RawSHA256 = s.Chunks[0] }), wire.HashMismatch},
		"a key across chunks":   {with(file(after(), accessKey[:]...)...), wire.CredentialsDetected},
	} {
		if got := d.publish(c.objects...); got.status != reasons[c.code].status || !strings.Contains(got.body, string(c.code)) {
			t.Errorf("%s: %d %.100s", name, got.status, got.body)
		}
	}
	orphan := indexOf("", with(memory(root, "base", left, right))[:4])
	d.upload(slices.Concat(orphan, []object.Object{memory(root, "base", left, right)})...)
	d.send(wire.SendCommit, d.proposal(orphan[1].ID)).refused(409, wire.VersionConflict)
	d.send(wire.SendCommit, d.proposal(root.ID)).refused(422, wire.ObjectInvalid)
	unbased := d.prepareCommit(with()...)
	unbased.BaseSnapshot = &unbased.Snapshot
	d.send(wire.SendCommit, unbased).refused(404, wire.Unavailable)
	if again := ok[wire.Result](d.send(wire.SendCommit, d.proposal(*before.Snapshot))); again.State.StateVersion != before.StateVersion || len(again.Conflicts) != 1 {
		t.Errorf("the current snapshot, committed again: %+v", again)
	}
}

func TestGraphBoundsCountWhatIsCommitted(t *testing.T) {
	d := newSite(t, Options{}).connect("owner")
	ok[wire.Result](d.publish(root))
	next := d.prepareCommit(root)
	// Thousands of commits would take too long, so the counts are set.
	for _, statement := range []string{`UPDATE knowledge_objects SET depth = 4096 - ? WHERE kind = 'snapshot' AND generation > 0`, `UPDATE knowledge_spaces SET committed_objects = 100000 - ?`} {
		must(d.db.Exec(statement, 0))
		d.send(wire.SendCommit, next).refused(413, wire.BatchLimit)
		must(d.db.Exec(statement, 1))
	}
	ok[wire.Result](d.send(wire.SendCommit, next))
}

func TestOneOfTwoRacingCommitsWins(t *testing.T) {
	s := newSite(t, Options{})
	devices, heads := []*device{s.connect("owner"), s.connect("owner")}, []object.Object{root}
	for range 5 {
		notes := []object.Object{memory(root, "a"), memory(root, "b")}
		var commits [2]wire.Commit
		var replies [2]reply
		for i, d := range devices {
			commits[i] = d.prepareCommit(slices.Concat(heads, notes[i:i+1])...)
		}
		var racing sync.WaitGroup
		for i, d := range devices {
			racing.Go(func() { replies[i] = d.send(wire.SendCommit, commits[i]) })
		}
		racing.Wait()
		winner := 0
		if replies[0].status != 200 {
			winner = 1
		}
		ok[wire.Result](replies[winner])
		if lost := replies[1-winner].refused(409, wire.VersionConflict); lost.State == nil || *lost.State.Snapshot != commits[winner].Snapshot {
			t.Fatalf("the loser is told of %+v", lost.State)
		}
		heads = append(heads, notes[winner])
	}
}

func TestStructuralConflictsReachUnchangedItems(t *testing.T) {
	s, top := newSite(t, Options{}), folder(root, "top")
	inner, said, empty := folder(top, "inner"), entry("said"), folder(root, "empty")
	note, twin, echo, outside := memory(inner, "note"), folder(root, "top"), entry("said"), memory(root, "outside")
	for name, c := range map[string]struct{ heads, structural, competing []object.Object }{
		"namesakes": {[]object.Object{top, empty, twin}, []object.Object{top, twin, inner, note}, nil},
		"deleted":   {[]object.Object{deletion(top), empty}, []object.Object{top, inner, note}, nil},
		"renamed":   {[]object.Object{folder(root, "a", top), folder(root, "b", top), empty}, []object.Object{inner, note}, []object.Object{top}},
		"repeated":  {[]object.Object{top, empty, echo}, []object.Object{said, echo}, nil},
		"harmless":  {[]object.Object{top, deletion(empty), folder(root, "empty"), folder(root, "Top")}, nil, nil},
	} {
		d := s.connect(name)
		ok[wire.Result](d.publish(root, inner, note, said, outside, top, empty))
		got, want := map[object.ItemID]bool{}, map[object.ItemID]bool{}
		for _, conflict := range ok[wire.Result](d.publish(append(c.heads, root, inner, note, said, outside)...)).Conflicts {
			got[conflict.Item] = conflict.Structural
		}
		for i, o := range slices.Concat(c.structural, c.competing) {
			want[itemOf(o)] = i < len(c.structural)
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestEntriesAreVerifiedAgainAndPaged(t *testing.T) {
	d := newSite(t, Options{Limits: wire.Limits{PageItems: 2}}).connect("owner")
	source, quotation := file(after(), "one\n", "two\n"), verbatim("two")
	grounded := entry("two it is", object.Ground{Source: source[0].ID, Parser: "text@1", Selector: "l/2", Quotation: quotation.ID})
	citing, groundless := entry("so", object.Ground{Entry: grounded.ID, Quotation: quotation.ID}), entry("just so")
	verified := func(source []object.Object) map[object.ID]bool {
		first := ok[wire.Result](d.publish(append(source, root, quotation, grounded, citing, groundless)...))
		second := ok[wire.Result](d.get("/operations/"+first.Receipt.OperationID, first.Next))
		if !reflect.DeepEqual(first.ModeResult, second.ModeResult) || len(first.Verification) != 2 || second.Next != nil {
			t.Errorf("the pages are %+v and %+v", first, second)
		}
		verdicts := map[object.ID]bool{}
		for _, record := range slices.Concat(first.Verification, second.Verification) {
			verdicts[record.Object] = record.Status == wire.Verified
		}
		return verdicts
	}
	if got := verified(source); !maps.Equal(got, map[object.ID]bool{grounded.ID: true, citing.ID: true, groundless.ID: false}) {
		t.Errorf("at first: %v", got)
	}
	if got := verified(file(after(source[0]), "one\ntwo\nthree\n")); !maps.Equal(got, map[object.ID]bool{grounded.ID: false, citing.ID: false, groundless.ID: false}) {
		t.Errorf("once the source is edited: %v", got)
	}
}

func TestEnabledMemoryIsBounded(t *testing.T) {
	s := newSite(t, Options{})
	many := []object.Object{root, memory(root, "disabled")}
	for range 20 {
		many = append(many, enabledMemory(""))
	}
	half := strings.Repeat(".", 24_000-len("t/"))
	for account, full := range map[string][]object.Object{"many": many, "large": {root, enabledMemory(half), enabledMemory(half), memory(root, half)}} {
		d := s.connect(account)
		ok[wire.Result](d.publish(full...))
		d.publish(append(full, enabledMemory(""))...).refused(422, wire.MemorySpaceLimit)
	}
}

// notes returns the root, and then each note's source and chunk.
func notes(count int) []object.Object {
	objects := []object.Object{root}
	for i := range count {
		objects = append(objects, file(after(), fmt.Sprintf("# Note %d\n\n%s", i, strings.Repeat("A line of a note, as long as they usually are.\n", 40)))...)
	}
	return objects
}

func BenchmarkUpload5000Notes(b *testing.B) {
	objects := notes(5000)
	for b.Loop() {
		d := newSite(b, Options{}).connect("owner")
		for batch := range slices.Chunk(objects, wire.MaxBatchObjects) {
			d.lacks(idsOf(d.batch(batch...).Objects)...)
		}
		ok[wire.Result](d.publish(objects...))
	}
}

func BenchmarkCommitOneEditAmong5000(b *testing.B) {
	d, objects := newSite(b, Options{}).connect("owner"), notes(5000)
	ok[wire.Result](d.publish(objects...))
	for b.Loop() {
		b.StopTimer()
		edited := file(after(objects[1]), "edited")
		objects[1] = edited[0]
		index := indexOf(*d.state().Snapshot, objects)
		d.upload(slices.Concat(edited, index)...)
		commit := d.proposal(index[len(index)-1].ID)
		b.StartTimer()
		ok[wire.Result](d.send(wire.SendCommit, commit))
	}
}
