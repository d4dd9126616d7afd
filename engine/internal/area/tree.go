package area

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/coffer-sync/coffer/engine/internal/state"
	"github.com/coffer-sync/coffer/internal/githash"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/workspace"
)

// Tree is the area of one folder of files, such as knowledge.
type Tree struct {
	Name  string
	Live  *livetree.Tree
	Repo  *workspace.Repo
	State *state.Store
	// Memory is set if a watcher follows the tree.
	Memory *livetree.Memory
	// ReadOnly leaves the disk and the stat cache as they are.
	ReadOnly bool
	// ConfirmDeletes exports the deletions of a tree that would be held.
	ConfirmDeletes bool
	// Refill imports afresh a tree that would be held.
	Refill bool
	// Removed lists the folders that a command took out of the vault, which are no reason to hold it.
	Removed []string
	// KeyFingerprints identifies the master keys that no exported file may hold.
	KeyFingerprints []string
	Progress        func(step string, done, total int)

	scan    *livetree.Scan
	heldAt  string      // see holdRecord
	root    os.FileInfo // as the scan found it; nil if it was missing
	withKey sync.Map    // the paths in which this run's export found a key
}

// Owns implements Area.
func (t *Tree) Owns(path string) bool { return Within(path, t.Name) }

// Hides implements Files.
func (t *Tree) Hides(path string) bool {
	_, hidden := t.scan.Hides(t.relative(path))
	return hidden || t.holdsKey(path)
}

func (t *Tree) relative(path string) string { return strings.TrimPrefix(path[len(t.Name):], "/") }

// Changes scans the tree and compares it with the base.
func (t *Tree) Changes(ctx context.Context, since Since) (Local, error) {
	base, err := t.Repo.Folder(since.Base, t.Name)
	if err == nil {
		err = t.rescan(ctx, base)
	}
	if err != nil {
		return Local{}, err
	}
	c := comparison{Tree: t, previouslyHidden: since.Hidden}
	if err := c.folder(t.Name+"/", base, t.scan.Root); err != nil {
		return Local{}, err
	}
	if held, err := c.hold(ctx, base); err != nil || held {
		return Local{Held: t.Name}, err
	}
	c.listSkipped()
	c.Notes = rescueNotes(t.scan.Rescued)
	return c.Local, nil
}

func (t *Tree) rescan(ctx context.Context, base workspace.ID) (err error) {
	t.root, _ = os.Stat(t.Live.Root) // the scan reports why not
	t.scan, err = t.Live.Scan(ctx, livetree.ScanOptions{
		ReadOnly: t.ReadOnly, Memory: t.Memory,
		Progress: func(files int) { t.Progress("reading "+t.Name, files, 0) },
		Settled: func(folder string, id workspace.ID) bool {
			synced, err := t.Repo.Folder(base, folder)
			return err == nil && synced == id
		},
		LoadCache: t.State.CacheLoader(ctx, t.Name),
	})
	if err != nil || t.ReadOnly {
		return err
	}
	return t.State.UpdateStatCache(ctx, t.Name, t.scan.CacheChanges)
}

func rescueNotes(paths []string) (notes []string) {
	for _, path := range paths {
		notes = append(notes, "an edit made at the instant of an import was saved as "+path)
	}
	return notes
}

// comparison collects how a scan differs from the base.
type comparison struct {
	*Tree
	Local
	previouslyHidden []string
}

// listSkipped leaves out what was deleted under the scan. Were that remembered as
// skipped, the next run would import it again instead of sending its deletion.
func (c *comparison) listSkipped() {
	for _, skip := range c.scan.Skipped {
		path := strings.TrimSuffix(c.Name+"/"+skip.Path, "/")
		if skip.Reason != livetree.Vanished || coveredBy(path, c.wasHidden) {
			c.Skipped = append(c.Skipped, Skip{path, string(skip.Reason)})
		}
	}
}

func (c *comparison) folder(prefix string, base workspace.ID, live *livetree.Folder) error {
	var nodes []livetree.Node
	if live != nil {
		if live.ID == base {
			return nil
		}
		nodes = live.Entries
	}
	rows, err := c.Repo.List(base)
	for err == nil && len(rows)+len(nodes) > 0 {
		var row workspace.Row
		var node livetree.Node
		order := nextInOrder(rows, nodes)
		if order <= 0 {
			row, rows = rows[0], rows[1:]
			node.Name = row.Name
		}
		if order >= 0 {
			node, nodes = nodes[0], nodes[1:]
		}
		switch {
		case row.Entry == node.Entry:
		case row.IsFolder() || node.IsFolder():
			err = c.folder(prefix+node.Name+"/", row.ID, node.Folder)
		default:
			c.file(prefix+node.Name, row.Entry, node.Entry)
		}
	}
	return err
}

// nextInOrder is negative if the next name is only in rows, and positive if only in nodes.
func nextInOrder(rows []workspace.Row, nodes []livetree.Node) int {
	if len(rows) == 0 || len(nodes) == 0 {
		return len(nodes) - len(rows)
	}
	return githash.Compare(rows[0].Name, rows[0].IsFolder(), nodes[0].Name, nodes[0].IsFolder())
}

func (c *comparison) file(path string, base, live workspace.Entry) {
	if !live.Exists() {
		c.absent(path)
		return
	}
	if base.IsFile() && live.Mode != base.Mode && !c.Live.KeepsExecBit() {
		if live.Mode = base.Mode; live == base {
			return
		}
	}
	tree := c.Tree
	c.Edits = append(c.Edits, Edit{workspace.Edit{Path: path, Entry: live}, func() (io.ReadCloser, int64, error) { return tree.open(path) }})
}

// absent decides what it means that the scan lacks a file of the base.
func (c *comparison) absent(path string) {
	relative := c.relative(path)
	switch {
	case coveredBy(relative, c.isSkippedOnDisk):
	case c.Hides(path), coveredBy(path, c.wasHidden):
		c.Forget = append(c.Forget, path)
	default:
		c.Edits = append(c.Edits, Edit{Edit: workspace.Edit{Path: path}})
	}
}

func (c *comparison) isSkippedOnDisk(relative string) bool {
	_, found := slices.BinarySearchFunc(c.scan.Skipped, relative, func(s livetree.Skip, path string) int { return strings.Compare(s.Path, path) })
	return found
}

func (c *comparison) wasHidden(path string) bool {
	_, found := slices.BinarySearch(c.previouslyHidden, path)
	return found
}

// coveredBy reports whether listed holds for path, a folder above it, or the empty path.
func coveredBy(path string, listed func(string) bool) bool {
	for !listed(path) {
		if path == "" {
			return false
		}
		path = path[:max(strings.LastIndexByte(path, '/'), 0)]
	}
	return true
}

func (t *Tree) open(path string) (io.ReadCloser, int64, error) {
	file, info, err := t.scan.Open(t.relative(path))
	if err != nil {
		return nil, 0, err
	}
	if info.Size() > t.Live.MaxFileBytes {
		file.Close()
		return nil, 0, ErrChanged
	}
	return t.guardKeys(path, file), info.Size(), nil
}
