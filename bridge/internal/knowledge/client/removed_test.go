package client

import (
	"maps"
	"slices"
	"testing"

	"github.com/coffer-sync/coffer/engine"
)

var kept = files{"knowledge/kept": "kept", "memory/kept.md": "kept", "skills/kept/LICENSE": "license"}

func doomed(version string) files {
	return files{note: version, "memory/m.md": version + "\r\n", "knowledge/e.entry.md": entry(version), "skills/s/LICENSE": "license"}
}

func (m *machine) removeThroughGit(all files) {
	for path := range all {
		m.remove(path)
	}
	m.git()
}

// Machine a sends the files, and its bridge is the last to learn that they are gone.
func TestWhatGitHasDeletedDoesNotComeBack(t *testing.T) {
	gone := doomed("gone")
	for name, history := range map[string]func(a, b *machine){
		"deleted before the other connects": func(a, b *machine) {
			must(b.Disconnect(b.ctx))
			a.put(gone)
			a.sync(Clean)
			a.removeThroughGit(gone)
			b.connect()
		},
		"the other had them from git before the server did": func(a, b *machine) {
			b.sync(Clean)
			a.put(gone)
			a.git()
			b.ends(Clean)(b.Sync(b.ctx, RunOptions{receiveOnly: true}))
			a.sync(Clean)
			b.removeThroughGit(gone)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleet := newSite(t).gitFleet(2)
			a, b := fleet[0], fleet[1]
			a.put(kept)
			a.sync(Clean)
			history(a, b)
			for range 2 {
				report := b.sync(Clean)
				b.has(kept)
				equal(t, "skipped", skippedPaths(report), slices.Sorted(maps.Keys(gone)))
				mentions(t, report.Skipped, "coffer sync restore "+note)
			}
			carry(a, b)
			a.has(kept)
			equal(t, "skipped", b.sync(Clean).Skipped, []engine.Skipped{})
		})
	}
}

func TestWhatGitHasDeletedComesBackWhenWanted(t *testing.T) {
	s := newSite(t)
	a, other := s.gitFleet(1)[0], s.machine()
	a.put(kept)
	a.put(files{"knowledge/restored": "r", "knowledge/edited": "e", "skills/s/f": "f"})
	carry(a, other)
	must(a.Disconnect(a.ctx))
	a.removeThroughGit(files{"knowledge/restored": "", "knowledge/edited": ""})
	equal(t, "skipped", len(a.connect().sync(Clean).Skipped), 2)
	must(a.vault.Restore(a.ctx, "knowledge/restored", "", engine.SyncOptions{}))
	other.write("knowledge/edited", "edited")
	other.move("skills/s", "skills/old")
	carry(other, a)

	// Git records that move as a deletion too, but the server has had word of it.
	other.write("skills/s/f", "f")
	carry(other, a)
	equal(t, "files and skipped paths", []int{len(a.files()), len(a.sync(Clean).Skipped)}, []int{len(kept) + 4, 0})
}
