package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// script is commands to run one after another.
type script [][]string

// tool is one way to keep a folder the same on machines a and b.
type tool struct {
	name                   string
	vault                  string // under a machine's home
	prepare, publish, join func(site) script
	sync                   func(s site, machine string) script
}

// site is one tool's two homes and its remote.
type site struct {
	tool
	dir string
}

func (s site) home(machine string) string  { return filepath.Join(s.dir, machine) }
func (s site) root(machine string) string  { return filepath.Join(s.home(machine), s.vault) }
func (s site) notes(machine string) string { return filepath.Join(s.root(machine), "knowledge") }
func (s site) remotePath() string          { return filepath.Join(s.dir, "remote.git") }
func (s site) remote() string              { return "file://" + s.remotePath() }

func (s site) createRemote() []string {
	return []string{"git", "init", "-q", "--bare", "-b", "main", s.remotePath()}
}

func (s site) run(machine string, commands script) error {
	for _, args := range commands {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + s.home(machine), "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=bench", "GIT_AUTHOR_EMAIL=bench@example.invalid", "GIT_COMMITTER_NAME=bench", "GIT_COMMITTER_EMAIL=bench@example.invalid",
		}
		if output, err := cmd.CombinedOutput(); err != nil && !strings.Contains(string(output), "nothing to commit") {
			return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
		}
	}
	return nil
}

func cofferTool(binary string) tool {
	connect := func(s site) script { return script{{binary, "sync", "init", s.remote()}} }
	return tool{
		name: "coffer", vault: ".coffer", publish: connect, join: connect,
		prepare: func(s site) script { return script{s.createRemote()} },
		sync:    func(site, string) script { return script{{binary, "sync"}} },
	}
}

// gitTool is the loop that people write by hand. Its background gc is off, as that would run on into coffer's turn.
func gitTool() tool {
	git := func(s site, machine string, args ...string) []string {
		return append([]string{"git", "-c", "gc.auto=0", "-C", s.root(machine)}, args...)
	}
	return tool{
		name: "git", vault: "vault",
		prepare: func(s site) script {
			return script{s.createRemote(), git(s, "a", "init", "-q", "-b", "main"), git(s, "a", "remote", "add", "origin", s.remote())}
		},
		publish: func(s site) script {
			return script{git(s, "a", "add", "-A"), git(s, "a", "commit", "-qm", "sync"), git(s, "a", "push", "-qu", "origin", "main")}
		},
		join: func(s site) script { return script{{"git", "clone", "-q", s.remote(), s.root("b")}} },
		sync: func(s site, m string) script {
			return script{git(s, m, "add", "-A"), git(s, m, "commit", "-qm", "sync"), git(s, m, "pull", "-q", "--no-rebase"), git(s, m, "push", "-q")}
		},
	}
}
