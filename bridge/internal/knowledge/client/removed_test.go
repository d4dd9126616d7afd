package client

import "testing"

func TestFileThatComesBackGoesWithASecondDeletion(t *testing.T) {
	a, b := newSite(t).gitPair()
	kept := files{"knowledge/kept": "kept"}
	must(b.Disconnect(b.ctx))
	a.put(kept)
	a.write(note, "gone")
	a.sync(Clean)
	a.remove(note)
	a.git()

	b.connect().sync(Clean)
	b.has(files{"knowledge/kept": "kept", note: "gone"})
	b.git()

	b.remove(note)
	carry(b, a)
	a.has(kept)
	carry(a, b)
	b.has(kept)
}

// Git has seen the other client's text too, but in an earlier life of the file.
func TestDeletionDoesNotOverrideAnEditBackToOldText(t *testing.T) {
	s := newSite(t)
	a, b := s.gitPair()
	other := s.machine()
	a.put(files{"knowledge/kept": "kept", note: "first life"})
	a.git()
	a.remove(note)
	a.git()
	b.git()
	a.write(note, "second life")
	carry(a, other)

	other.write(note, "first life")
	other.sync(Clean)
	a.remove(note)
	a.git()
	b.write("knowledge/unrelated", "makes a merge")
	b.git()
	a.git()
	a.sync(Conflicted)
	other.sync(Conflicted)
	equal(t, "the other client's edit", other.files()[note], "first life")
}
