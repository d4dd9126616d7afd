package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// machineCommands let a script act as several machines. Machine a has the home $WORK/a.
var machineCommands = map[string]scriptCommand{
	// on NAME: use that machine's home, and go to its vault, which is also $VAULT.
	"on": plain(1, func(ts *testscript.TestScript, args []string) { switchTo(ts, args[0]) }),

	// fleet NAME...: name each machine, connect it to $REMOTE, and let all hear of each other.
	"fleet": plain(1, func(ts *testscript.TestScript, names []string) {
		onEach(ts, names, func(name string) {
			ts.Check(ts.Exec("coffer", "machines", "--rename", name))
			ts.Check(ts.Exec("coffer", "sync", "init", ts.Getenv("REMOTE"), "--create"))
		})
		onEach(ts, names[:len(names)-1], func(string) { ts.Check(ts.Exec("coffer", "sync")) })
		switchTo(ts, names[0])
	}),

	// sync NAME...: run coffer sync on each in turn, and stay on the last.
	"sync": plain(1, func(ts *testscript.TestScript, names []string) {
		onEach(ts, names, func(string) { ts.Check(ts.Exec("coffer", "sync")) })
	}),

	// later DURATION: move every machine's clock; 91d is 91 days, and -1h goes back.
	"later": plain(1, func(ts *testscript.TestScript, args []string) {
		step, err := time.ParseDuration(strings.Replace(args[0], "d", "h", 1))
		ts.Check(err)
		if strings.HasSuffix(args[0], "d") {
			step *= 24
		}
		shift, _ := time.ParseDuration(ts.Getenv(clockVariable))
		ts.Setenv(clockVariable, (shift + step).String())
	}),

	// exits CODE PROGRAM ARGS...: like exec, for one exact exit code.
	"exits": plain(2, func(ts *testscript.TestScript, args []string) {
		code, err := 0, ts.Exec(args[1], args[2:]...)
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = failure.ExitCode(), nil
		}
		if ts.Check(err); strconv.Itoa(code) != args[0] {
			ts.Fatalf("exit code is %d, want %s", code, args[0])
		}
	}),

	// json PATH VALUE: the last output, at a gjson path, is that string or compact JSON.
	"json": func(ts *testscript.TestScript, negated bool, args []string) {
		if got := lastJSON(ts, args[0]); (got == args[1]) == negated {
			ts.Fatalf("%s is %s", args[0], got)
		}
	},

	// keep NAME PATH: set a variable to the last output's value at a gjson path.
	"keep": plain(2, func(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], lastJSON(ts, args[1])) }),
}

func switchTo(ts *testscript.TestScript, name string) {
	home := filepath.Join(ts.Getenv("WORK"), name)
	vault := filepath.Join(home, ".coffer")
	ts.Check(os.MkdirAll(vault, 0o700))
	ts.Setenv("HOME", home)
	ts.Setenv("VAULT", vault)
	ts.Check(ts.Chdir(vault))
}

func onEach(ts *testscript.TestScript, names []string, do func(name string)) {
	for _, name := range names {
		switchTo(ts, name)
		do(name)
	}
}

func lastJSON(ts *testscript.TestScript, path string) string {
	output := ts.ReadFile("stdout")
	value := gjson.Get(output, path)
	switch {
	case !gjson.Valid(output):
		ts.Fatalf("the output is not one JSON value")
	case !value.Exists():
		ts.Fatalf("the output has nothing at %s", path)
	case value.Type == gjson.String:
		return value.Str
	}
	return value.Get("@ugly").Raw
}
