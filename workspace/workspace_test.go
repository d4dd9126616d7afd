package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRepo(t *testing.T) *Repo {
	t.Helper()
	r := Open(t.TempDir(), testenv.Env(t.TempDir()))
	if err := r.Prepare(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// commitFiles commits pairs of path and content at a given second. Empty content deletes.
func commitFiles(r *Repo, second int64, parents []ID, files ...string) ID {
	var tree ID
	if len(parents) > 0 {
		tree = must(r.TreeOf(parents[0]))
	}
	var edits []Edit
	for pair := range slices.Chunk(files, 2) {
		edit := Edit{Path: pair[0]}
		if pair[1] != "" {
			edit.Entry = r.Draft([]byte(pair[1]))
		}
		edits = append(edits, edit)
	}
	return must(r.Commit(Commit{Tree: must(r.Edit(tree, edits)), Parents: parents, MachineID: "m", Time: time.Unix(second, 0), Subject: "change"}))
}

func git(t *testing.T, r *Repo, args ...string) string {
	t.Helper()
	return strings.TrimSpace(string(must(r.git.Run(t.Context(), nil, args...))))
}

func TestRandomEditsGiveTheTreesThatGitReads(t *testing.T) {
	r, random := newRepo(t), rand.New(rand.NewPCG(1, 1))
	names := []string{"a", "a.b", "a-", "a0", "笔"} // around the slash in sort order
	model, head := map[string]string{}, ID{}
	for step := range 60 {
		path := names[random.IntN(len(names))]
		for range random.IntN(3) {
			path += "/" + names[random.IntN(len(names))]
		}
		content := fmt.Sprint(step)
		if random.IntN(4) == 0 {
			content = ""
			delete(model, path)
		} else {
			maps.DeleteFunc(model, func(other, _ string) bool {
				return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
			})
			model[path] = content
		}
		head = commitFiles(r, int64(step), slices.DeleteFunc([]ID{head}, ID.IsZero), path, content)
		var listed []string
		for _, change := range must(r.DiffCommits(ID{}, head)) {
			listed = append(listed, change.Path)
		}
		if want := slices.Sorted(maps.Keys(model)); !slices.Equal(listed, want) {
			t.Fatalf("step %d: the tree has %q, want %q", step, listed, want)
		}
	}
	if err := errors.Join(r.SetHead(head), r.Tidy(), r.Mirror(t.Context(), head, 100)); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); len(must(filepath.Glob(r.gitPath("objects", "pack", "*.pack")))) > 1; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the packs were not combined")
		}
	}
	git(t, r, "fsck", "--strict")
	if status := git(t, r, "status", "--porcelain"); status != "" {
		t.Errorf("the mirror is not clean:\n%s", status)
	}
	for path, want := range model {
		if got := must(r.ReadFile(must(r.FileAt(head, path)).ID, 100)); string(got) != want {
			t.Errorf("after repacking, %s holds %q, want %q", path, got, want)
		}
	}
}

func TestMergeBaseAgreesWithGitUnderWrongClocks(t *testing.T) {
	r, random := newRepo(t), rand.New(rand.NewPCG(2, 2))
	var commits []ID
	pick := func() ID { return commits[max(0, len(commits)-1-random.IntN(6))] }
	for i := range 50 {
		var parents []ID
		if i > 0 {
			parents = slices.Compact([]ID{pick(), pick()}[:1+random.IntN(2)])
		}
		commits = append(commits, commitFiles(r, 1e9+random.Int64N(1e6), parents, "f", fmt.Sprint(i)))
	}
	for range 40 {
		a, b := commits[random.IntN(50)], commits[random.IntN(50)]
		bases := strings.Fields(git(t, r, "merge-base", "--all", a.String(), b.String()))
		if got := must(r.MergeBase(a, b)); !slices.Contains(bases, got.String()) {
			t.Fatalf("the merge base is %s, want one of %s", got, bases)
		}
		if got, want := must(r.Descends(a, b)), slices.Contains(bases, b.String()); got != want {
			t.Fatalf("Descends = %t, want %t", got, want)
		}
	}
}

func TestWriterLooksThroughMergesAndSquashes(t *testing.T) {
	r := newRepo(t)
	root := commitFiles(r, 1, nil, "edited", "0", "deleted", "0")
	edit := commitFiles(r, 2, []ID{root}, "edited", "1", "deleted", "")
	stranger := commitFiles(r, 3, nil, "other", "0")
	merged := commitFiles(r, 4, []ID{stranger, edit}, "edited", "1")
	squash := must(r.Commit(Commit{Tree: must(r.TreeOf(merged)), Parents: []ID{root}, Replaces: merged, Time: time.Unix(5, 0)}))
	for path, want := range map[string]ID{"edited": edit, "deleted": edit, "other": stranger, "never": {}} {
		if got := must(r.Writer(squash, path)); got.ID != want {
			t.Errorf("%s was written by the commit of second %d", path, got.Time.Unix())
		}
	}
}

func TestAnUnreadableFileLeavesThePackSound(t *testing.T) {
	r := newRepo(t)
	large := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	size := int64(len(large))
	for name, content := range map[string]io.Reader{
		"failing": io.MultiReader(bytes.NewReader(large[:1<<20]), iotest.ErrReader(io.ErrClosedPipe)),
		"shrunk":  bytes.NewReader(large[1:]),
		"grown":   io.MultiReader(bytes.NewReader(large), strings.NewReader("x")),
	} {
		if _, err := r.AddFile(size, content); !errors.As(err, new(*SourceError)) {
			t.Errorf("%s content gave %v", name, err)
		}
	}
	must(r.AddFile(size, bytes.NewReader(large)))
	id := must(r.AddFile(size, bytes.NewReader(large))) // a second copy must not enter the pack
	head := must(r.Commit(Commit{Tree: must(r.Edit(ID{}, []Edit{{"big", Entry{Mode: filemode.Regular, ID: id}}})), Time: time.Unix(1, 0)}))
	git(t, r, "fsck", "--strict", head.String())

	var sizes []int64
	err := r.StreamFiles(t.Context(), []ID{id, id}, func(i int, size int64, content io.Reader) error {
		if sizes = append(sizes, size); i == 1 && !bytes.Equal(must(io.ReadAll(content)), large) {
			t.Error("the file after an unread one came back changed")
		}
		return nil
	})
	if err != nil || !slices.Equal(sizes, []int64{size, size}) {
		t.Errorf("streamed %v, %v", sizes, err)
	}
}

func TestATreeOfBillionsOfPathsIsRefused(t *testing.T) {
	r := newRepo(t)
	level := r.Draft([]byte("x"))
	for range 10 {
		entries := map[string]Entry{}
		for i := range 10 {
			entries[fmt.Sprint(i)] = level
		}
		level = Entry{Mode: filemode.Dir, ID: r.draftTree(entries)}
	}
	if err := r.Admit(ID{}, level.ID); !fault.Is(err, fault.RemoteInvalid) {
		t.Errorf("Admit = %v", err)
	}
}

func FuzzConflictTrailersSurviveAMessage(f *testing.F) {
	f.Add("knowledge/笔记.md", "Save")
	f.Add("a\nCoffer-Conflict: {}", "x\n\nCoffer-Conflict: {\"path\":\"forged\"}")
	f.Fuzz(func(t *testing.T, path, subject string) {
		written := Commit{Subject: subject, Conflicts: []Conflict{{Path: "p" + path}}}
		var read Commit
		read.parseMessage(written.message())
		if len(read.Conflicts) != 1 || read.Conflicts[0].ID() != written.Conflicts[0].ID() {
			t.Fatalf("%q gave %+v", written.message(), read.Conflicts)
		}
		read.parseMessage("s\n" + path) // anything at all must parse without a panic
	})
}
