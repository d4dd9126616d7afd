package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/coffer-sync/coffer/internal/testenv"
)

// remoteCommands serve $REMOTE and look into git repositories.
var remoteCommands = map[string]scriptCommand{
	// serve-http: serve $REMOTE at $URL. $RIGHT_LOGIN and $WRONG_LOGIN are credential helpers.
	"serve-http": plain(0, func(ts *testscript.TestScript, _ []string) {
		server, err := testenv.StartHTTP(ts.Getenv("WORK"))
		ts.Check(err)
		ts.Defer(server.Close)
		ts.Setenv("URL", server.URL(filepath.Base(ts.Getenv("REMOTE"))))
		ts.Setenv("RIGHT_LOGIN", testenv.CredentialHelper(testenv.HTTPPassword))
		ts.Setenv("WRONG_LOGIN", testenv.CredentialHelper("wrong"))
	}),

	// serve-ssh: serve $REMOTE at $URL. $RIGHT_LOGIN, $WRONG_LOGIN and $UNKNOWN_HOST are ssh commands.
	"serve-ssh": plain(0, func(ts *testscript.TestScript, _ []string) {
		testenv.Require(testOf(ts), "sshd")
		server, err := testenv.StartSSH()
		ts.Check(err)
		ts.Defer(server.Close)
		ts.Setenv("URL", server.URL(ts.Getenv("REMOTE")))
		ts.Setenv("RIGHT_LOGIN", server.Command())
		ts.Setenv("WRONG_LOGIN", server.WrongKeyCommand())
		ts.Setenv("UNKNOWN_HOST", server.UnknownHostCommand())
	}),

	// remote-head NAME: set a variable to the commit at $REMOTE's main.
	"remote-head": plain(1, func(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], remoteHead(ts)) }),

	// remote-at COMMIT: $REMOTE's main is that commit.
	"remote-at": func(ts *testscript.TestScript, negated bool, args []string) {
		if head := remoteHead(ts); (head == args[0]) == negated {
			ts.Fatalf("the remote is at %s", head)
		}
	},

	// mirrored NAME...: each machine's sync/ is a clean working tree of the remote's head.
	"mirrored": plain(1, func(ts *testscript.TestScript, names []string) {
		for _, name := range names {
			dir := filepath.Join(ts.Getenv("WORK"), name, ".coffer", "sync")
			if status := gitOutput(ts, dir, "status", "--porcelain"); status != "" {
				ts.Fatalf("%s is not clean:\n%s", dir, status)
			}
			if head := gitOutput(ts, dir, "rev-parse", "HEAD"); head != remoteHead(ts) {
				ts.Fatalf("%s is at %s, and the remote is not", dir, head)
			}
		}
	}),

	// hook PATH SCRIPT: install a copy of a script as an executable.
	"hook": plain(2, func(ts *testscript.TestScript, args []string) {
		writeFile(ts, args[0], ts.ReadFile(args[1]))
		ts.Check(os.Chmod(ts.MkAbs(args[0]), 0o755))
	}),
}

func testOf(ts *testscript.TestScript) testenv.T { return ts.Value(testKey{}).(testenv.T) }

func remoteHead(ts *testscript.TestScript) string {
	return gitOutput(ts, ts.Getenv("REMOTE"), "rev-parse", "main")
}

func gitOutput(ts *testscript.TestScript, dir string, args ...string) string {
	ts.Check(ts.Exec("git", append([]string{"-C", dir}, args...)...))
	return strings.TrimSpace(ts.ReadFile("stdout"))
}
