package main

import (
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(?:# on (\\w+)\n)?(.*?)```")

// projectRoot is found before a script changes the working folder.
var projectRoot, _ = filepath.Abs(filepath.Join("..", ".."))

// manualCommands let a script do what the manual says.
var manualCommands = map[string]scriptCommand{
	// follow PAGE: run the page's shell blocks in order. One that begins with "# on NAME" runs on that machine.
	"follow": plain(1, func(ts *testscript.TestScript, args []string) {
		blocks := shellBlock.FindAllStringSubmatch(ts.ReadFile(filepath.Join(projectRoot, args[0])), -1)
		if len(blocks) == 0 {
			ts.Fatalf("%s has no commands", args[0])
		}
		for _, block := range blocks {
			if block[1] != "" {
				switchTo(ts, block[1])
			}
			ts.Check(ts.Exec("sh", "-exc", block[2]))
		}
	}),

	// project NAME PATH: set a variable to a path in the project.
	"project": plain(2, func(ts *testscript.TestScript, args []string) {
		ts.Setenv(args[0], filepath.Join(projectRoot, args[1]))
	}),
}
