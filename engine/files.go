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
		view := files.NewView(scanned, v.replaced(), v.opts.Now(), fingerprints)
		workErr := work(view)
		ctx := context.WithoutCancel(ctx) // what was written must be accounted for
		if view.Changed() {
			err = errors.Join(v.recount(ctx, view, scanned, census), v.reconcileAndWarn(ctx))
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

// recount keeps a tree that a bridge has emptied from looking unmounted.
func (v *Vault) recount(ctx context.Context, view *Files, scanned []files.Tree, census map[string]files.Census) (err error) {
	for _, tree := range scanned {
		if tree.Held {
			continue
		}
		left := len(view.Under(tree.Name))
		if census[tree.Name] = (files.Census{Files: left}); left == 0 && tree.Scan.Files > 0 {
			err = errors.Join(err, v.noteRemoved(ctx, tree.Name))
		}
	}
	return err
}

// forgetCensus lets the bridges follow a run, which has a surer test, in deleting files.
func (v *Vault) forgetCensus(ctx context.Context, result run.Result) error {
	census, err := censusRecord.Load(ctx, v.state, nil)
	counted := len(census)
	for _, change := range slices.Concat(result.Sent, result.Received) {
		if !change.To.Exists() {
			maps.DeleteFunc(census, func(tree string, _ files.Census) bool { return area.Within(change.Path, tree) })
		}
	}
	if err != nil || len(census) == counted {
		return err
	}
	return censusRecord.Save(ctx, v.state, census)
}
