package search

import (
	"context"
	"database/sql"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// scan looks at trees as a sync would, but changes nothing in them.
// The database is idle while it does, so meanwhile may use it.
func (v *visit) scan(ctx context.Context, trees []string, meanwhile func()) (err error) {
	caches := map[string]livetree.Cache{}
	for _, tree := range trees {
		if caches[tree], err = v.loadStatCache(ctx, tree); err != nil {
			return err
		}
	}
	var other sync.WaitGroup
	other.Go(meanwhile)
	defer other.Wait()
	for _, tree := range trees {
		v.scans[tree], err = v.Trees[tree].Scan(ctx, livetree.ScanOptions{
			ReadOnly: true, Cache: caches[tree],
			Progress: func(files int) { v.Progress("reading "+tree, files, 0) },
		})
		if err == nil {
			err = v.saveStatCache(ctx, tree, v.scans[tree].CacheChanges)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) loadStatCache(ctx context.Context, tree string) (livetree.Cache, error) {
	type row struct {
		folder string
		record []byte
	}
	rows, err := sqlite.Collect(ctx, v.db, func(r *row) []any { return []any{&r.folder, &r.record} },
		`SELECT folder, record FROM stat_cache WHERE tree = ?`, tree)
	cache := make(livetree.Cache, len(rows))
	for _, r := range rows {
		cache[r.folder] = r.record
	}
	return cache, err
}

func (v *visit) saveStatCache(ctx context.Context, tree string, changes livetree.Cache) error {
	if len(changes) == 0 {
		return nil
	}
	return sqlite.InTx(ctx, v.db, func(tx *sql.Tx) (err error) {
		for folder, record := range changes {
			if record == nil {
				_, err = tx.ExecContext(ctx, `DELETE FROM stat_cache WHERE tree = ? AND folder = ?`, tree, folder)
			} else {
				_, err = tx.ExecContext(ctx, `REPLACE INTO stat_cache VALUES (?, ?, ?)`, tree, folder, record)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// liveFolders returns every folder that the scans found, by path.
func (v *visit) liveFolders() map[string]*livetree.Folder {
	all := map[string]*livetree.Folder{}
	var add func(path string, folder *livetree.Folder)
	add = func(path string, folder *livetree.Folder) {
		all[path] = folder
		for _, node := range folder.Entries {
			if node.Folder != nil {
				add(path+"/"+node.Name, node.Folder)
			}
		}
	}
	for tree, scan := range v.scans {
		add(tree, scan.Root)
	}
	return all
}

// open opens a file that a scan found, through no link.
func (v *visit) open(path string) (*os.File, fs.FileInfo, error) {
	tree, inside, _ := strings.Cut(path, "/")
	if v.scans[tree] == nil {
		return nil, nil, fs.ErrNotExist
	}
	return v.scans[tree].Open(inside)
}
