package gitcmd

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
)

// CreateBare makes an empty repository at a local remote's path, with HEAD on
// its branch. A bare repository that is already there is left as it is.
func (g *Git) CreateBare(ctx context.Context, r Remote) error {
	if err := r.Check(); err != nil {
		return err
	}
	path, local := LocalPath(g.address(r))
	if !local {
		return fault.New(fault.ConfigInvalid, "cannot create %s: it is not a path on this machine", quote(r.URL)).
			WithHint("create an empty private repository on the host, then try again without --create")
	}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannotCreate(path, err)
	}
	if len(entries) > 0 {
		return g.requireBare(ctx, path)
	}
	_, err = g.outside().Run(ctx, nil, "init", "--quiet", "--bare", "--template=",
		"--object-format=sha1", "--initial-branch="+r.Branch, "--", path)
	if exitCode(err) != 0 {
		return cannotCreate(path, err)
	}
	return err
}

func cannotCreate(path string, cause error) error {
	return fault.New(fault.GitFailed, "cannot create a repository at %s: %w", quote(path), cause).
		WithHint("choose a new or empty folder that you can write to")
}

func (g *Git) requireBare(ctx context.Context, path string) error {
	bare, err := g.outside().query(ctx, "--git-dir="+path, "rev-parse", "--is-bare-repository")
	if bare == "true" || err != nil && exitCode(err) == 0 {
		return err
	}
	return fault.New(fault.RemoteInvalid, "%s is not empty and is not a bare git repository", quote(path)).
		WithHint("choose a new or empty folder")
}

// receiverDefaults are the settings of a local remote that must be its own, and git's defaults for them.
var receiverDefaults = map[string]string{
	"core.hookspath":       "hooks",
	"receive.fsckobjects":  "false",
	"transfer.fsckobjects": "false",
}

// receiverOptions shields a local remote from the user's configuration. The
// receiving git runs as this user and reads it, but does not inherit -c options.
func (g *Git) receiverOptions(ctx context.Context, path string) []string {
	resets := slices.Clone(frugalSettings)
	if g.hasBigFiles {
		resets = append(resets, "receive.unpackLimit=1") // a loose object is compressed again for every fetch
	}
	scopes := g.receiverScopes(ctx, path)
	for _, key := range slices.Sorted(maps.Keys(receiverDefaults)) {
		if scope := scopes[key]; scope != "" && scope != "local" && scope != "worktree" {
			resets = append(resets, key+"="+receiverDefaults[key])
		}
	}
	return []string{remoteProgram("receive-pack", resets)}
}

// remoteProgram is the option that starts a local remote's git with some settings.
func remoteProgram(name string, settings []string) string {
	return "--" + name + "=git " + strings.Join(configOptions(settings...), " ") + " " + name
}

// WithBigFiles returns a Git whose pushes are known to hold a file over BigFileBytes.
func (g *Git) WithBigFiles() *Git {
	bulky := *g
	bulky.hasBigFiles = true
	return &bulky
}

// receiverScopes tells, for each of receiverDefaults that is set, which kind of file has the last word.
func (g *Git) receiverScopes(ctx context.Context, path string) map[string]string {
	keys := strings.Join(slices.Collect(maps.Keys(receiverDefaults)), "|")
	// A failure means that none is set, or that the push itself is about to explain what is wrong.
	out, _ := g.outside().query(ctx, "--git-dir="+gitDirOf(path), "config", "--show-scope", "--name-only", "--get-regexp", "^("+keys+")$")
	scopes := map[string]string{}
	for _, line := range splitLines(out) {
		if scope, key, _ := strings.Cut(line, "\t"); scope != "command" {
			scopes[key] = scope
		}
	}
	return scopes
}

// gitDirOf tries the spellings that git accepts for a local remote.
func gitDirOf(path string) string {
	for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
		if _, err := os.Stat(filepath.Join(dir, "HEAD")); err == nil {
			return dir
		}
	}
	return path
}
