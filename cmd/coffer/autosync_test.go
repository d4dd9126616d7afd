package main

import (
	"os/exec"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// daemonCommands run real daemons and wait for what they do.
var daemonCommands = map[string]scriptCommand{
	// daemons NAME...: turn auto-sync on at its quickest, with no sweep, and start each machine's
	// daemon. They are stopped when the script ends, however it ends.
	"daemons": plain(1, func(ts *testscript.TestScript, names []string) {
		onEach(ts, names, func(string) {
			stop := exec.Command("coffer", "daemon", "stop")
			stop.Env = []string{"HOME=" + ts.Getenv("HOME"), "GORACE=" + ts.Getenv("GORACE")}
			ts.Defer(func() { ts.Check(stop.Run()) })
			ts.Check(ts.Exec("coffer", "sync", "config", "--auto", "on", "--quiet", "1", "--poll", "5", "--interval", "86400"))
			ts.Check(ts.Exec("coffer", "daemon", "start"))
		})
	}),

	// eventually PATTERN PROGRAM ARGS...: repeat the program until it succeeds and its output matches.
	"eventually": plain(2, func(ts *testscript.TestScript, args []string) {
		pattern := regexp.MustCompile("(?m)" + args[0])
		waitFor(ts, func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) })
	}),
}
