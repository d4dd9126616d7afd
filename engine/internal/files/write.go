package files

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/internal/githash"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/internal/names"
)

// Edit changes one path from the version that the scan found there.
type Edit struct {
	Path string
	// Content gives the new bytes when they are needed. Without it and without From, the file is removed.
	Content func() ([]byte, error)
	// From, if set, is a file that moves to Path. It goes only once Path is on the disk.
	From string
}

func (e Edit) removes() bool { return e.Content == nil && e.From == "" }

// Changed reports whether anything was written through the view.
func (v *View) Changed() bool { return v.changed }

// Write makes the edits, each by itself, and returns by path those that failed: with area.ErrChanged if
// the file was edited meanwhile, or an *area.Skip if the tree cannot hold it. The others are on the disk when it returns,
// and the view lists them, although it can read only what its scan found.
func (v *View) Write(ctx context.Context, edits []Edit) (failed map[string]error, err error) {
	w := writer{View: v, failed: map[string]error{}, done: map[string]File{}}
	defer w.relist()
	var displaced []File
	for _, edit := range edits {
		if reason := v.Hidden(edit.Path); reason != "" {
			w.failed[edit.Path] = &area.Skip{Path: edit.Path, Reason: reason}
		} else if old, exists := v.Find(edit.Path); exists {
			displaced = append(displaced, old)
		} else if moved, exists := v.Find(edit.From); exists && edit.Content != nil {
			displaced = append(displaced, moved)
		}
	}
	unkept, err := v.keep(displaced)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		if err := cmp.Or(unkept[edit.Path], unkept[edit.From]); err != nil {
			w.failed[edit.Path] = err
		}
	}
	if err := w.apply(ctx, edits); err != nil {
		return nil, err
	}
	var sources []Edit
	for _, edit := range edits {
		if _, rewritten := w.done[edit.From]; edit.From != "" && !rewritten && w.failed[edit.Path] == nil {
			sources = append(sources, Edit{Path: edit.From})
		}
	}
	return w.failed, w.apply(ctx, sources)
}

type writer struct {
	*View
	failed map[string]error
	done   map[string]File // a removed file has no version
}

func (w writer) apply(ctx context.Context, edits []Edit) error {
	for _, tree := range w.trees {
		own := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !names.Within(e.Path, tree.Name) || w.failed[e.Path] != nil })
		slices.SortFunc(own, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
		if err := w.applyIn(ctx, tree, own); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) applyIn(ctx context.Context, tree Tree, edits []Edit) error {
	batch := tree.Live.NewBatch()
	defer batch.Abort()
	prefix := tree.Name + "/"
	if removals := len(slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !e.removes() })); removals > 0 && removals >= len(w.Under(tree.Name)) {
		if err := w.emptying(tree.Name); err != nil {
			return err
		}
	}
	for _, edit := range edits {
		if old, exists := w.Find(edit.Path); edit.removes() && exists {
			w.note(File{Path: edit.Path}, batch.Remove(edit.Path[len(prefix):], old.entry))
		}
	}
	for _, edit := range edits {
		if ctx.Err() != nil {
			return ctx.Err()
		} else if !edit.removes() {
			w.note(w.stage(batch, edit.Path[len(prefix):], edit))
		}
	}
	failed, err := batch.Commit()
	for relative, failure := range failed {
		w.note(File{Path: prefix + relative}, failure)
	}
	return err
}

// stage keeps the executable bit of the file that is replaced or moved, which no bridge carries.
func (w writer) stage(batch *livetree.Batch, relative string, edit Edit) (File, error) {
	old, _ := w.Find(edit.Path)
	moved, _ := w.Find(edit.From)
	var content []byte
	var err error
	if edit.Content != nil {
		content, err = edit.Content()
	} else {
		content, _, err = w.Read(moved)
	}
	if err != nil {
		return File{Path: edit.Path}, err
	}
	want := githash.File(content)
	want.Mode = cmp.Or(old.entry.Mode, moved.entry.Mode, want.Mode)
	written := File{edit.Path, want.ID.String(), int64(len(content)), want}
	return written, batch.Write(relative, old.entry, want, written.Size, bytes.NewReader(content))
}

func (w writer) note(file File, err error) {
	if err == nil {
		w.done[file.Path] = file
		return
	}
	delete(w.done, file.Path)
	w.failed[file.Path] = explain(file.Path, err)
}

func (w writer) relist() {
	if len(w.done) == 0 {
		return
	}
	files := slices.DeleteFunc(slices.Clone(w.files), func(f File) bool { return w.done[f.Path].Path != "" })
	files = slices.DeleteFunc(slices.AppendSeq(files, maps.Values(w.done)), func(f File) bool { return f.Version == "" })
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	w.files, w.changed = files, true
}
