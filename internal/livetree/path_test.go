package livetree

import (
	"runtime"
	"strings"
	"testing"
)

func TestUnsafePathsAreRefused(t *testing.T) {
	for want, paths := range map[Reason][]string{
		"":            {"a.md", "笔记/计划.md", composed, "..a", ".github/a", ".gitignore", ".gitmodules", "a/.gitattributes", strings.Repeat("a/", 99) + "a"},
		reasonUnsafe:  {"", ".", "..", "a/../b", "a/./b", "/a", "a/", "a//b", "a\x00b"},
		reasonNotUTF8: {"a/\xff"},
		reasonNotNFC:  {decomposed + "/a"},
		reasonGitName: {".git", "a/.git/config", "a/.GIT/b", ".gitmodules/a"},
		reasonOwnName: {".coffer-new-1", "a/.coffer-swap-1/b", ".COFFER-NEW-1"},
		reasonTooDeep: {strings.Repeat("a/", 100) + "a"},
	} {
		for _, path := range paths {
			if got, ok := CheckPath(path); got != want || ok != (want == "") {
				t.Errorf("CheckPath(%q) = %q, %v; want %q", path, got, ok, want)
			}
		}
	}
}

func TestFolderNamesAreRefusedExactlyWhenGitFsckRejectsThem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows refuses more names than git does")
	}
	for _, name := range []string{
		".git", ".Git", "git~1", "GIT~1", "git~2", "git~10", ".git.", ".git . ", ".git x", ".gitx", "git", " .git",
		".g\u200cit", "\ufeff.GIT", ".git\u206f", ".g\u200bit", `a\.git`, `.git\a`, `a\git~1\b`, `a\b`,
		".git::$INDEX_ALLOCATION", ".git:a", "a:.git", ".gitmodules", ".GitModules .", ".gitmodules:a", ".gitmodulesx",
		"gitmod~1", "gitmod~5", "gi7eba~9", "gi7eb~12", "~1000000", "~100", ".git\u200dmodules", `a\.gitmodules`,
	} {
		git := newGit(t, newTree(t, nil))
		inner := git("100644 blob "+git("x", "hash-object", "-w", "--stdin")+"\ta\x00", "mktree", "-z")
		git("040000 tree "+inner+"\t"+name+"\x00", "mktree", "-z")
		rejected := strings.Contains(git("", "fsck", "--strict"), "error")
		if _, ok := CheckPath(name + "/a"); ok == rejected {
			t.Errorf("%q: accepted = %v, and git rejects = %v", name, ok, rejected)
		}
	}
}

func TestNamesThatWindowsCannotHold(t *testing.T) {
	for name, want := range map[string]bool{
		"a.md": true, "console": true, "com10": true, "com": true, ".hidden": true,
		"a:b": false, "a?": false, `a\b`: false, "a\n": false, "a.": false, "a ": false,
		"nul": false, "Aux.md": false, "con .txt": false, "COM1": false, "lpt².md": false,
	} {
		if got := windowsHolds(name); got != want {
			t.Errorf("windowsHolds(%q) = %v", name, got)
		}
	}
}
