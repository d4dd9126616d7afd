package workspace

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// mirrorMarker names the commit that the working tree shows. It is absent while that changes.
	mirrorMarker = "coffer-mirror"
	// Every commit is a pack, and git slows down when it has many.
	maxPacks = 24
)

// Mirror makes the working tree show commit, touching only the paths that changed.
func (r *Repo) Mirror(ctx context.Context, commit ID) error {
	marker, _ := os.ReadFile(r.gitPath(mirrorMarker))
	shown := strings.TrimSpace(string(marker))
	if _, err := os.Stat(r.gitPath("index")); err != nil {
		shown = ""
	}
	if shown == commit.String() {
		return nil
	}
	if err := ignoreMissing(os.Remove(r.gitPath(mirrorMarker))); err != nil {
		return err
	}
	if !plumbing.IsHash(shown) || r.readTreeInto(ctx, "-m", shown, commit.String()) != nil {
		if err := r.mirrorAfresh(ctx, commit); err != nil {
			return err
		}
	}
	return os.WriteFile(r.gitPath(mirrorMarker), []byte(commit.String()+"\n"), 0o600)
}

// mirrorAfresh starts from an empty folder, whatever was done to the old one.
func (r *Repo) mirrorAfresh(ctx context.Context, commit ID) error {
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := os.ReadDir(r.dir)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			err = errors.Join(err, root.RemoveAll(entry.Name()))
		}
	}
	if err := errors.Join(err, ignoreMissing(os.Remove(r.gitPath("index")))); err != nil {
		return err
	}
	return r.readTreeInto(ctx, "--reset", commit.String())
}

func (r *Repo) readTreeInto(ctx context.Context, args ...string) error {
	_, err := r.git.Run(ctx, nil, append([]string{"read-tree", "-u", "--no-recurse-submodules"}, args...)...)
	return err
}

// Tidy combines small packs once there are many. It drops no object, reachable or not.
func (r *Repo) Tidy(ctx context.Context) error {
	packs, err := r.store.CheckPacks()
	if err != nil || packs <= maxPacks {
		return err
	}
	r.store.Close()
	_, err = r.git.Run(ctx, nil, "repack", "-d", "-q", "-n", "--geometric=2")
	return err
}
