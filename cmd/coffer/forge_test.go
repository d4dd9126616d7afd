//go:build unix

package main

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/internal/testenv"
)

// forge writes objects into a bare repository as they are given, also those that git would refuse to make.
type forge struct {
	t      *testing.T
	gitDir string
}

type row struct{ mode, name, id string }

func folder(name, id string) row { return row{"40000", name, id} }

func (f forge) must(err error) {
	if f.t.Helper(); err != nil {
		f.t.Fatal(err)
	}
}

func (f forge) git(args ...string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "git", append([]string{"--git-dir", f.gitDir}, args...)...)
	cmd.Env = testenv.Env(f.gitDir)
	output, err := cmd.Output()
	f.must(err)
	return strings.TrimSpace(string(output))
}

// object stores a chunk that is repeated. A child's peak memory starts from its parent's, so the test holds little.
func (f forge) object(kind string, chunk []byte, repeats int) string {
	var deflated bytes.Buffer
	deflater, _ := zlib.NewWriterLevel(&deflated, zlib.BestSpeed) // the level is valid
	hasher := sha1.New()
	both := io.MultiWriter(deflater, hasher)
	fmt.Fprintf(both, "%s %d\x00", kind, len(chunk)*repeats)
	for range repeats {
		_, err := both.Write(chunk)
		f.must(err)
	}
	f.must(deflater.Close())
	id := hex.EncodeToString(hasher.Sum(nil))
	path := filepath.Join(f.gitDir, "objects", id[:2], id[2:])
	if _, err := os.Stat(path); err != nil {
		f.must(os.MkdirAll(filepath.Dir(path), 0o755))
		f.must(os.WriteFile(path, deflated.Bytes(), 0o444))
	}
	return id
}

func (f forge) blob(content string) string { return f.object("blob", []byte(content), 1) }

func (f forge) zeros(size int) string { return f.object("blob", make([]byte, 1<<20), size>>20) }

func (f forge) file(name, content string) row { return row{"100644", name, f.blob(content)} }

func (f forge) tree(rows ...row) string {
	var content []byte
	for _, r := range slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return strings.Compare(a.name, b.name) }) {
		id, err := hex.DecodeString(r.id)
		f.must(err)
		content = fmt.Appendf(content, "%s %s\x00%s", r.mode, r.name, id)
	}
	return f.object("tree", content, 1)
}

// nest puts a tree under levels of folders, each of which names the one below it width times.
func (f forge) nest(tree string, levels, width int, name string) string {
	for range levels {
		rows := make([]row, width)
		for i := range rows {
			rows[i] = folder(fmt.Sprint(name, i), tree)
		}
		tree = f.tree(rows...)
	}
	return tree
}

// publish commits the head's tree with these rows in place of those of their names.
func (f forge) publish(author, message string, rows ...row) {
	all := slices.Clone(rows)
	for line := range strings.Lines(f.git("ls-tree", "main")) {
		fields := strings.Fields(line)
		if !slices.ContainsFunc(rows, func(r row) bool { return r.name == fields[3] }) {
			all = append(all, row{strings.TrimPrefix(fields[0], "0"), fields[3], fields[2]})
		}
	}
	f.commit(f.tree(all...), author, message)
}

func (f forge) commit(tree, author, message string) {
	signature := author + " <someone@example.invalid> 2000000000 +0000"
	content := fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", tree, f.git("rev-parse", "main"), signature, message)
	f.must(os.WriteFile(filepath.Join(f.gitDir, "refs", "heads", "main"), []byte(f.object("commit", content, 1)+"\n"), 0o644))
}
