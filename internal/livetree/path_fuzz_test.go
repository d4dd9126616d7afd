package livetree

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func FuzzAcceptedPathsStayInTheTree(f *testing.F) {
	for _, path := range []string{"a/笔记.md", "../a", "/a", "a//b", "a/.GIT/b", ".git. /a", ".g\u200cit", `a\.git`, "git~1", "e\u0301", tempPrefix + "x"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		reason, ok := CheckPath(path)
		if ok != (reason == "") {
			t.Fatalf("%q gave %q, %t", path, reason, ok)
		}
		if !ok {
			return
		}
		if !fs.ValidPath(path) || !filepath.IsLocal(path) || path == "." || strings.Contains(path, "\x00") || !norm.NFC.IsNormalString(path) {
			t.Errorf("%q is not a plain NFC path inside the tree", path)
		}
		if slices.ContainsFunc(strings.Split(strings.ToLower(path), "/"), func(name string) bool { return strings.TrimRight(name, ". ") == ".git" }) {
			t.Errorf("%q leads into a repository", path)
		}
		if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
			if reason, ok := CheckPath(path[:slash]); !ok {
				t.Errorf("%q is accepted, but not its folder: %s", path, reason)
			}
		}
	})
}
