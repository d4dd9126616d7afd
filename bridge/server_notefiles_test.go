package bridge_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/internal/testenv"
)

// nodeNotes prints changes whose notes are made of awkward pieces, and valid by JavaScript's own rules.
const nodeNotes = `
const pieces = ['<', '&', '>', '\u2028', '\u2029', '😀', '\ud800', '\udfff', '\ufeff', '\u0085', '\u00a0', '\u180e', '\u200b', '\ufffd', '\uffff', '\x7f',
  '"', "'", '\\', '\\u0041', '\\r', '/', '\r\n', '\n---\n', '---', '# ', ': ', '[', 'null', '007', 'e\u0301', '中', ' ', ',']
for (let code = 0; code < 32; code++) pieces.push(String.fromCharCode(code))
let seed = 1
const random = n => (seed = seed * 48271 % 2147483647) % n
const text = n => Array.from({length: random(n)}, () => pieces[random(pieces.length)]).join('')
const texts = [...pieces.map(p => 'a' + p + 'b'), ...pieces, ...Array.from({length: 120}, () => text(12)), '😀'.repeat(250)]
console.log(JSON.stringify(texts.map((t, i) => {
  const note = {id: 'n' + String(i).padStart(3, '0'), summary: t.replace(/[\r\n]/g, '').trim() || 's', body: t.trim(),
    tags: [t.replace(/[\s,]/g, '').slice(0, 64)].filter(Boolean), createdAt: i % 2 ? 0 : Number.MAX_SAFE_INTEGER}
  const hashed = Object.values(note)
  if (i % 3 == 0) hashed.push(note.type = 'feedback')
  if (i % 5 == 0) note.updatedAt = i
  return {id: note.id, hash: require('crypto').createHash('sha256').update(JSON.stringify(hashed)).digest('hex'), note}
})))`

func TestNotesAgreeWithNodeAndSurviveTheirFiles(t *testing.T) {
	node, s := testenv.Require(t, "node"), newSite(t)
	output, err := exec.CommandContext(t.Context(), node, "-e", nodeNotes).Output()
	s.check(err)
	changes := strings.TrimSpace(string(output))
	s.as("owner").send("/v1/memory/commit", `{"expectedPrincipal":"owner","project":"p","etag":null,"changes":`+changes+`}`).is(200, "entries", changes)

	// Other projects have only the files, as another machine would, and one has them as Windows saves them.
	files, err := os.ReadDir(s.path(projectNotes))
	s.check(err)
	for _, file := range files {
		content, err := os.ReadFile(s.path(projectNotes + file.Name()))
		s.check(err)
		s.write("memory/notes/projects/copy/"+file.Name(), string(content))
		s.write("memory/notes/projects/windows/"+file.Name(), "\ufeff"+strings.ReplaceAll(string(content), "\n", "\r\n"))
	}
	for _, project := range []string{"copy", "windows"} {
		var got, want []json.RawMessage
		s.check(json.Unmarshal([]byte(s.as("owner").snapshot("project", project).is(200).at("entries")), &got))
		if s.check(json.Unmarshal(output, &want)); len(got) != len(want) {
			t.Fatalf("%s has %d of %d notes", project, len(got), len(want))
		}
		for i := range want {
			if string(got[i]) != string(want[i]) {
				t.Errorf("%s has\n%s, want\n%s", project, got[i], want[i])
			}
		}
	}
}

func TestFileWrittenByHandIsANote(t *testing.T) {
	c := newSite(t).as("owner")
	etag := c.commit(nil, putNote("a", "one")).is(200).at("etag")
	c.write(projectNotes+"a.md", "\ufeff--- \r\n# mine\r\ntags: t\r\nsummary: About\r\ncreatedAt: '5'\r\n---\r\none")
	c.snapshot("knownEtag", etag).is(200, "unchanged", "true")
	c.write(projectNotes+"a.md", noteFile("edited"))
	c.commit(etag, dropNote("a")).is(409)
	c.snapshot("knownEtag", etag).is(200, "entries.0.hash", putNote("a", "edited")["hash"].(string))

	for content, want := range map[string]string{
		"# Title\r\n\r\nText\r\n": `"Title","# Title\n\nText",[],0`,
		"\xff\xfeH\x00i\x00":      `"Hi","Hi",[],0`,
		"":                        `"a","",[],0`,
		"---\n---\n---\nrule":     `"---","---\nrule",[],0`,
		"---\ndescription: 007\ntags: [1, two words]\ntype: user\ncreatedAt: 1970-01-02\nother: {a: b}\n---\n": `"007","",["1","two","words"],86400000,"user"`,
	} {
		c.write(projectNotes+"a.md", content)
		c.snapshot().is(200, "entries.0.hash", sha(`["a",`+want+`]`))
	}
}

func TestNoteOutOfSightIsNotDeleted(t *testing.T) {
	c := newSite(t).as("owner")
	var changes []object
	for _, id := range numbered("n%d", 10) {
		changes = append(changes, putNote(id, "text"))
	}
	first := c.commit(nil, changes...).is(200)
	unchanged := func() { c.snapshot().is(200, "etag", first.at("etag"), "entries", first.at("entries")) }

	c.check(os.Rename(c.path("memory"), c.path("unmounted")))
	unchanged()
	c.commit(first.at("etag"), putNote("new", "text")).is(502, "code", "memory_sync_failed")
	c.check(os.Rename(c.path("unmounted"), c.path("memory")))

	for name, content := range map[string]string{
		"n0.md": "\xc3\x28", "n1.md": "---\nsummary: [\n---\n", "n2.md": strings.Repeat("x", 128<<10+1), "n3.md": c.masterKey(),
		".cofferignore": "n4.md", "not an id.md": "text", "deeper/a.md": "text", "binary.md": "\x00",
	} {
		c.write(projectNotes+name, content)
	}
	c.remove(projectNotes + "n5.md")
	c.link(projectNotes+"n5.md", "master.key")
	unchanged()

	// What clients never saw is not written over.
	c.commit(first.at("etag"), putNote("n1", "committed")).is(200, "entries.1.note.body", "committed")
	c.holds(projectNotes+"n1.md", "---\nsummary: [\n---\n")
	c.holdsConflict(projectNotes+"n1.md", noteFile("committed"))
}

func TestCommitOntoABrokenFileWaitsForItsPlace(t *testing.T) {
	const broken = "---\nsummary: [\n---\n"
	c := newSite(t).as("owner")
	etag := c.commit(nil, putNote("mended", "old"), putNote("removed", "old"), putNote("undone", "old")).is(200).at("etag")
	var changes []object
	for _, id := range []string{"mended", "new", "removed", "undone"} {
		c.write(projectNotes+id+".md", broken)
		changes = append(changes, putNote(id, "committed"))
	}
	etag = c.commit(etag, changes...).is(200).at("etag")
	c.snapshot("knownEtag", etag).is(200, "unchanged", "true")
	c.holdsConflict(projectNotes+"mended.md", noteFile("committed"))
	c.remove("Sync Conflicts")
	c.restart()
	c.snapshot("knownEtag", etag).is(200, "unchanged", "true")
	if _, err := os.Stat(c.path("Sync Conflicts")); err == nil {
		t.Error("the copies came back while nothing had changed")
	}

	c.write(projectNotes+"mended.md", noteFile("by hand"))
	c.remove(projectNotes + "new.md")
	c.remove(projectNotes + "removed.md")
	c.write(projectNotes+"undone.md", noteFile("old"))
	c.snapshot().is(200, "entries.#.note.body", `["by hand","committed","committed","committed"]`)
	c.holds(projectNotes+"removed.md", noteFile("committed"))
	c.holdsConflict(projectNotes+"mended.md", noteFile("committed"))

	// Nothing is owed any more, so these are deletions.
	c.remove(projectNotes + "mended.md")
	c.remove(projectNotes + "removed.md")
	c.snapshot().is(200, "entries.#.note.id", `["new","undone"]`)
}

func TestConflictThatCannotBeKeptHoldsUpNoOtherNote(t *testing.T) {
	c := newSite(t).as("owner")
	c.write(projectNotes+"a.md", "\x00")
	c.write("Sync Conflicts", "in the way")
	c.commit(nil, putNote("a", "one"), putNote("b", "two")).is(200)
	c.holds(projectNotes+"b.md", noteFile("two"))

	c.write(projectNotes+"a.md", noteFile("by hand"))
	c.snapshot().is(200, "entries.0.note.body", "one")
	c.remove("Sync Conflicts")
	c.snapshot().is(200, "entries.0.note.body", "by hand")
	c.holdsConflict(projectNotes+"a.md", noteFile("one"))
}

func (s *site) holdsConflict(path, want string) {
	s.Helper()
	copies, err := filepath.Glob(s.path("Sync Conflicts/*/" + path))
	if s.check(err); len(copies) != 1 {
		s.Fatalf("the copies of %s are %q", path, copies)
	}
	s.holds(strings.TrimPrefix(copies[0], s.vault.Dir()), want)
}

func TestInterruptedCommitIsFinishedAroundHandEdits(t *testing.T) {
	c := newSite(t).as("owner")
	etag := c.commit(nil, putNote("edited", "old"), putNote("plain", "old"), putNote("removed", "old"), putNote("revived", "old")).is(200).at("etag")
	// No file can be replaced while its old version has nowhere to go, so the commit stops where a kill could stop it.
	c.write("replaced", "in the way")
	c.commit(etag, putNote("added", "new"), putNote("edited", "new"), putNote("plain", "new"), dropNote("removed"), dropNote("revived")).is(200)
	c.snapshot().is(200, "entries.#.note.body", `["new","new","new"]`)
	c.holds(projectNotes+"plain.md", noteFile("old"))
	c.stop()
	c.remove("replaced")
	c.write(projectNotes+"edited.md", noteFile("by hand"))
	c.write(projectNotes+"revived.md", noteFile("by hand"))
	c.start()
	c.snapshot().is(200, "entries.#.note.body", `["new","by hand","new","by hand"]`, "entries.3", `{"id":"removed","hash":null}`)
	c.holds(projectNotes+"plain.md", noteFile("new"))
	c.holds(projectNotes+"removed.md", "")
	c.holdsConflict(projectNotes+"edited.md", noteFile("new"))
}
