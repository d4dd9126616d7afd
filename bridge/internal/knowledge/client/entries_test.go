package client

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/mapping"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

func entry(statement string, grounds ...string) string {
	return fmt.Sprintf("---\nkind: pitfall # a comment\ngrounds: [%s]\n---\n%s\n", strings.Join(grounds, ", "), statement)
}

func (m *machine) unverified() (paths []string) {
	check(m.vault.WithFiles(m.ctx, engine.FilesOptions{}, func(all *engine.Files) error {
		for _, verdict := range mapping.Verify(all, "") {
			if len(verdict.Problems) > 0 {
				paths = append(paths, verdict.Path)
			}
		}
		return nil
	}))
	return paths
}

func TestEntriesFollowTheirSources(t *testing.T) {
	s := newSite(t)
	a, b := s.machine(), s.machine()
	a.put(files{
		"knowledge/book.md": "# Rules\n\nNever roll back.\n", "knowledge/data.json": `{"port": 80}`, "knowledge/log": "one\ntwo\n",
		"knowledge/z.entry.md": entry("Do not roll back", `{source: knowledge/book.md, selector: h/Rules, quotation: Never}`,
			`{source: knowledge/data.json, selector: p/port, quotation: "80"}`, `{source: knowledge/log, selector: l/2, quotation: two}`),
		"knowledge/a.entry.md": entry("Go forward", `{entry: knowledge/z.entry.md, quotation: roll back}`),
	})
	verified := func(sent int) {
		t.Helper()
		report := a.sync(Clean)
		equal(t, "sent, and the server's warnings", []any{len(report.Sent), report.Warnings}, []any{sent, []string{}})
		equal(t, "snapshots of the other", b.sync(Clean).Snapshots, 0)
		idle(a, b)
	}
	verified(5)
	equal(t, "unverified", append(a.unverified(), b.unverified()...), nil)
	mentions(t, b.files()["knowledge/go-forward.entry.md"], "knowledge/do-not-roll-back.entry.md")
	written := a.files()["knowledge/z.entry.md"]
	a.write("knowledge/book.md", "# Rules\n\nNever ever roll back.\n")
	verified(3)
	a.move("knowledge/book.md", "knowledge/old/book.md")
	verified(3)
	equal(t, "the entry's file", a.files()["knowledge/z.entry.md"], written)

	a.write("knowledge/log", "one\n")
	mentions(t, a.sync(Clean).Warnings, "could not verify 2")
	equal(t, "unverified", a.unverified(), []string{"knowledge/a.entry.md", "knowledge/z.entry.md"})
	b.write("knowledge/go-forward.entry.md", strings.Replace(b.files()["knowledge/go-forward.entry.md"], "Go forward", "Go on", 1))
	b.sync(Clean)
	a.sync(Clean)
	mentions(t, a.files()["knowledge/a.entry.md"], "Go on")
	equal(t, "entries", len(headsOf[*object.Entry](a)), 2)
}

func TestBadEntriesAreNamedAndTheRestGoes(t *testing.T) {
	a := newSite(t).machine()
	a.put(files{"memory/m.md": "m", "knowledge/good.entry.md": entry("good"), "knowledge/broken.entry.md": entry("whole")})
	a.sync(Clean)
	bad := files{
		"knowledge/broken.entry.md": "no front matter",
		"knowledge/absent.entry.md": entry("absent", `{source: knowledge/none, selector: l/1, quotation: x}`),
		"knowledge/memory.entry.md": entry("memory", `{source: memory/m.md, selector: b/0, quotation: m}`),
		"knowledge/self.entry.md":   entry("self", `{entry: knowledge/self.entry.md, quotation: self}`),
	}
	a.put(bad)
	a.write("knowledge/note", "note")
	report := a.sync(Clean)
	equal(t, "sent", report.Sent, []engine.Change{{Path: "knowledge/note", Change: engine.Added}})
	equal(t, "skipped", len(report.Skipped), len(bad))
	equal(t, "entries", len(headsOf[*object.Entry](a)), 2)
}
