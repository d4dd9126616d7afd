package engine

import (
	"context"

	"github.com/coffer-sync/coffer/engine/internal/search"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/internal/lock"
)

// How many results a search gives unless it is told otherwise, and at most.
const (
	DefaultSearchLimit = search.DefaultLimit
	MaxSearchLimit     = search.MaxLimit
)

// SearchQuery asks for the files that hold some words.
type SearchQuery struct {
	// Text is the words. No character in it has a special meaning.
	Text string
	// Folder, if set, is the only folder to look in, in any form that VaultPath takes.
	Folder string
	// Limit is the most results to return. The default is DefaultSearchLimit.
	Limit int
	// Progress, if set, is told how far the indexing is.
	Progress func(step string, done, total int)
}

// SearchResult is a file that a search found.
type SearchResult = search.Result

// Search returns the files that hold every word as the trees are now, the best first, and never nil.
// It neither needs nor waits for a sync.
func (v *Vault) Search(ctx context.Context, query SearchQuery) (_ []SearchResult, err error) {
	if query.Folder != "" {
		if query.Folder, err = v.VaultPath(query.Folder); err != nil {
			return nil, err
		}
	}
	index, err := v.searchIndex(ctx)
	if err != nil {
		return nil, err
	}
	if query.Progress != nil {
		index.Progress = query.Progress
	}
	return index.Search(ctx, query.Text, query.Folder, query.Limit)
}

// readText returns up to 32 KiB of a text file, from a byte offset on. It refuses
// whatever a sync would not send, such as a link or a file that holds the master key.
func (v *Vault) readText(ctx context.Context, path string, offset int64) (search.Page, error) {
	path, err := v.VaultPath(path)
	if err != nil {
		return search.Page{}, err
	}
	index, err := v.searchIndex(ctx)
	if err != nil {
		return search.Page{}, err
	}
	return index.Read(ctx, path, offset)
}

func (v *Vault) searchIndex(ctx context.Context) (search.Index, error) {
	index := search.Index{
		Path: v.path("search.db"), Lock: lock.File(v.path("locks", "search")),
		Trees: map[string]*livetree.Tree{}, Progress: func(string, int, int) {},
	}
	config, err := v.Config(ctx)
	if err != nil {
		return index, err
	}
	for _, name := range trees {
		index.Trees[name] = v.liveTree(name, config)
	}
	index.KeyFingerprints, err = v.knownKeys(ctx)
	return index, err
}
