package workspace

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLongFieldsOfACommitAreNotKept(t *testing.T) {
	r, long := newRepo(t), strings.Repeat("笔", 1<<16)
	read := must(r.ReadCommit(must(r.Commit(Commit{Subject: long, Author: long, MachineID: long, Time: time.Unix(1, 0)}))))
	for _, field := range []string{read.Subject, read.Author, read.MachineID} {
		if field != strings.Repeat("笔", maxFieldBytes/len("笔")) {
			t.Errorf("a field has %d bytes", len(field))
		}
	}
}

// A squash repeats the trailers that it has read, whoever wrote them.
func FuzzForeignTrailersKeepTheirIDs(f *testing.F) {
	f.Add("s\n\nCoffer-Conflict: {\"path\":\"a\",\"later\":1}\r\nCoffer-Replaces: " + emptyTree.String())
	f.Add("s\nCoffer-Conflict:   {\"path\":\"a\",\"blob\":\"" + emptyTree.String() + "\",\"at\":\"2026-01-02T03:04:05Z\"}\nCoffer-Conflict: {")
	f.Fuzz(func(t *testing.T, message string) {
		var read, repeated Commit
		read.parseMessage(message)
		repeated.parseMessage(read.message())
		same := func(a, b Conflict) bool { return a.ID() == b.ID() && a.Path == b.Path && a.Lost() == b.Lost() }
		if repeated.Replaces != read.Replaces || !slices.EqualFunc(read.Conflicts, repeated.Conflicts, same) {
			t.Errorf("%+v is repeated as %+v", read, repeated)
		}
	})
}
