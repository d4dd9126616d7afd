package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/engine/internal/files"
	"github.com/coffer-sync/coffer/engine/internal/history"
	"github.com/coffer-sync/coffer/engine/internal/run"
	"github.com/coffer-sync/coffer/engine/internal/state"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/workspace"
)

type (
	// Files is the trees as one scan found them, to read and to write through the guarded write.
	Files = files.View
	// File is one of them.
	File = files.File
	// FileEdit writes, moves or removes one.
	FileEdit = files.Edit
	// SkipError says why a file cannot be read out of the vault, or written into it. It is returned as a pointer.
	SkipError = area.Skip
	// ReplacedVersion is a version that was written over through Files.
	ReplacedVersion = files.Kept
	// InterimVersion is a version that git has seen since a mark.
	InterimVersion = history.Interim
)

// ErrFileChanged means that a file is no longer the version that the scan found. It was left alone.
var ErrFileChanged = area.ErrChanged

// FilesOptions vary WithFiles.
type FilesOptions struct {
	// Tree, if set, is the only tree that is scanned.
	Tree string
	// ConfirmDeletes accepts a tree that has vanished or emptied as it is.
	ConfirmDeletes bool
}

const censusRecord = state.Record[map[string]files.Census]("bridged_trees")

// WithFiles scans the trees and calls work under the vault lock, so work must not wait for the network.
func (v *Vault) WithFiles(ctx context.Context, opts FilesOptions, work func(*Files) error) error {
	return v.locked(ctx, func() error {
		before, err := censusRecord.Load(ctx, v.state, map[string]files.Census{})
		if err != nil {
			return err
		}
		census := maps.Clone(before)
		scanned, err := v.scanTrees(ctx, opts, census)
		if err != nil {
			return err
		}
		repo := v.openWorkspace()
		fingerprints, err := v.knownKeys(ctx, repo)
		if repo.Close(); err != nil {
			return err
		}
		// Said beforehand, or a kill would leave the tree looking unmounted.
		view := files.NewView(scanned, v.replaced(), v.opts.Now(), fingerprints, func(tree string) error {
			census[tree], before[tree] = files.Census{}, files.Census{}
			return errors.Join(censusRecord.Save(ctx, v.state, census), v.noteRemoved(ctx, tree))
		})
		workErr := work(view)
		ctx := context.WithoutCancel(ctx) // what was written must be accounted for
		if view.Changed() {
			recount(view, scanned, census)
			err = v.reconcileAndWarn(ctx)
		}
		if !maps.Equal(before, census) {
			err = errors.Join(err, censusRecord.Save(ctx, v.state, census))
		}
		return cmp.Or(workErr, err)
	})
}

func (v *Vault) scanTrees(ctx context.Context, opts FilesOptions, census map[string]files.Census) (scanned []files.Tree, err error) {
	config, err := v.Config(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range trees {
		if opts.Tree != "" && opts.Tree != name {
			continue
		}
		tree := files.Tree{Name: name, Live: v.liveTree(name, config)}
		tree.Scan, err = tree.Live.Scan(ctx, livetree.ScanOptions{LoadCache: func(folders ...string) livetree.Cache {
			cache, _ := v.state.StatCache(ctx, name, folders...) // without it, files are only hashed again
			return cache
		}})
		if err != nil {
			return nil, err
		}
		heldByRun, err := area.IsHeld(ctx, v.state, name)
		if err := cmp.Or(err, v.state.UpdateStatCache(ctx, name, tree.Scan.CacheChanges)); err != nil {
			return nil, err
		}
		if opts.ConfirmDeletes {
			delete(census, name)
		}
		census[name] = census[name].After(tree.Scan)
		tree.Held = census[name].Held || heldByRun
		scanned = append(scanned, tree)
	}
	return scanned, nil
}

func recount(view *Files, scanned []files.Tree, census map[string]files.Census) {
	for _, tree := range scanned {
		if !tree.Held {
			census[tree.Name] = files.Census{Files: len(view.Under(tree.Name))}
		}
	}
}

// lowerCensus lets the bridges follow a run, which has a surer test, in deleting files.
func (v *Vault) lowerCensus(ctx context.Context, repo *workspace.Repo, result run.Result) error {
	census, err := censusRecord.Load(ctx, v.state, nil)
	for tree := range census {
		deletes := func(c workspace.Change) bool { return !c.To.Exists() && area.Within(c.Path, tree) }
		if err == nil && (slices.ContainsFunc(result.Sent, deletes) || slices.ContainsFunc(result.Received, deletes)) {
			err = v.lowerToHead(ctx, repo, tree)
		}
	}
	return err
}

func (v *Vault) lowerToHead(ctx context.Context, repo *workspace.Repo, tree string) error {
	position, err := v.state.Position(ctx)
	if err != nil {
		return err
	}
	head, err := repo.TreeOf(position.Head)
	if err != nil {
		return err
	}
	left, err := repo.Files(head, tree)
	if err != nil {
		return err
	}
	_, err = censusRecord.Update(ctx, v.state, map[string]files.Census{}, func(census *map[string]files.Census) error {
		(*census)[tree] = files.Census{Files: min((*census)[tree].Files, len(left))}
		return nil
	})
	return err
}
