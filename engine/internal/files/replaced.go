package files

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/internal/githash"
	"github.com/coffer-sync/coffer/internal/livetree"
)

// Replaced is the folder that keeps what bridges have replaced or removed. A version of
// knowledge/a.md is the plain file knowledge/a.md/TIME-ID in it.
type Replaced string

// Kept is one version in a Replaced folder.
type Kept struct {
	Path string    `json:"path"`
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	// File is where the copy is.
	File string `json:"file"`
}

const (
	keptTime     = "20060102T150405.000Z"
	keptIDLength = 8
)

// keep copies files before they are written over, and returns by path those that it could not.
func (v *View) keep(files []File) (failed map[string]error, err error) {
	batch := (&livetree.Tree{Root: string(v.replaced)}).NewBatch()
	defer batch.Abort()
	failed = map[string]error{}
	for _, file := range files {
		opened, _, err := v.open(file)
		if err == nil {
			name := v.now.UTC().Format(keptTime) + "-" + file.Version[:keptIDLength]
			err = batch.Write(file.Path+"/"+name, githash.Entry{}, file.entry, file.Size, opened)
			opened.Close()
		}
		if err != nil {
			failed[file.Path] = explain(file.Path, err)
		}
	}
	late, err := batch.Commit()
	for name, failure := range late {
		failed[path.Dir(name)] = failure
	}
	return failed, err
}

// List returns the versions of a file, or of the files in a folder, newest first.
func (r Replaced) List(within string) ([]Kept, error) {
	versions := []Kept{}
	err := fs.WalkDir(os.DirFS(string(r)), cmp.Or(within, "."), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		stamp, id, _ := strings.Cut(entry.Name(), "-")
		if at, err := time.Parse(keptTime, stamp); err == nil {
			versions = append(versions, Kept{path.Dir(name), id, at, filepath.Join(string(r), filepath.FromSlash(name))})
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	slices.SortStableFunc(versions, func(a, b Kept) int { return b.At.Compare(a.At) })
	return versions, err
}
