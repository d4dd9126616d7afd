package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// fileCommands write and check files. In TEXT, Go escapes such as \n and \x00 work.
var fileCommands = map[string]scriptCommand{
	// write PATH TEXT: make the file, and its folders.
	"write": plain(2, func(ts *testscript.TestScript, args []string) { writeFile(ts, args[0], unescape(ts, args[1])) }),

	// append PATH TEXT
	"append": plain(2, func(ts *testscript.TestScript, args []string) {
		writeFile(ts, args[0], ts.ReadFile(args[0])+unescape(ts, args[1]))
	}),

	// holds PATH TEXT: the file has exactly these bytes.
	"holds": plain(2, func(ts *testscript.TestScript, args []string) {
		if got, want := ts.ReadFile(args[0]), unescape(ts, args[1]); got != want {
			ts.Fatalf("%s holds %q, want %q", args[0], got, want)
		}
	}),

	// fill FOLDER COUNT: write the distinct notes 1.md, 2.md and so on.
	"fill": plain(2, func(ts *testscript.TestScript, args []string) {
		count, err := strconv.Atoi(args[1])
		ts.Check(err)
		for i := 1; i <= count; i++ {
			writeFile(ts, fmt.Sprintf("%s/%d.md", args[0], i), fmt.Sprintf("note %d of %s\n", i, args[0]))
		}
	}),

	// same NAME NAME...: the machines' trees have the same files, bytes and executable bits.
	"same": plain(2, func(ts *testscript.TestScript, names []string) {
		want := describeTrees(ts, names[0])
		for _, name := range names[1:] {
			if got := describeTrees(ts, name); got != want {
				ts.Fatalf("%s has\n%s\nbut %s has\n%s", names[0], want, name, got)
			}
		}
	}),
}

func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}

func writeFile(ts *testscript.TestScript, name, content string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(content), 0o644))
}

func describeTrees(ts *testscript.TestScript, machine string) string {
	var lines strings.Builder
	vault := os.DirFS(filepath.Join(ts.Getenv("WORK"), machine, ".coffer"))
	for _, tree := range []string{"knowledge", "memory", "skills"} {
		ts.Check(fs.WalkDir(vault, tree, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			info, err := entry.Info()
			ts.Check(err)
			content, err := fs.ReadFile(vault, path)
			fmt.Fprintf(&lines, "%s executable=%t %.4x\n", path, info.Mode()&0o100 != 0, sha256.Sum256(content))
			return err
		}))
	}
	return lines.String()
}
