package livetree

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/coffer-sync/coffer/internal/fsutil"
)

// cursor keeps the folders from the root down to one place open. Visiting paths in sorted order
// opens and lists each folder once, with no more descriptors than the tree is deep.
type cursor struct {
	root  string
	stack []*level
}

// level is one open folder.
type level struct {
	dir
	path      string            // as spelled on disk
	spellings map[string]string // every name in it, NFC to on disk; nil until needed
}

func (c *cursor) top() (*level, error) {
	if len(c.stack) == 0 {
		d, err := openRoot(c.root)
		if err != nil {
			return nil, err
		}
		c.stack = append(c.stack, &level{dir: d})
	}
	return c.stack[0], nil
}

// opened returns the folder at this depth if it is open under this name.
func (c *cursor) opened(depth int, spelling string) (*level, bool) {
	if depth >= len(c.stack) {
		return nil, false
	}
	_, name := split(c.stack[depth].path)
	return c.stack[depth], name == spelling
}

// enter opens a subfolder of the folder one level above depth.
func (c *cursor) enter(depth int, spelling string) (*level, error) {
	if at, ok := c.opened(depth, spelling); ok {
		return at, nil
	}
	c.closeFrom(depth)
	parent := c.stack[depth-1]
	d, err := parent.openDir(spelling)
	if err != nil {
		return nil, err
	}
	c.stack = append(c.stack, &level{dir: d, path: join(parent.path, spelling)})
	return c.stack[depth], nil
}

// moveTo opens a folder by its path as spelled on disk.
func (c *cursor) moveTo(path string) (*level, error) {
	at, err := c.top()
	for depth := 1; err == nil && path != ""; depth++ {
		var spelling string
		spelling, path, _ = strings.Cut(path, "/")
		at, err = c.enter(depth, spelling)
	}
	return at, err
}

func (c *cursor) closeFrom(depth int) {
	for len(c.stack) > depth {
		c.stack[len(c.stack)-1].close()
		c.stack = c.stack[:len(c.stack)-1]
	}
}

func (c *cursor) close() { c.closeFrom(0) }

// occupant is what a folder has under a name.
type occupant struct {
	stamp
	spelling string // on disk; empty if the name is vacant
	isAlias  bool   // it has another name, which this disk does not tell apart
}

func (o occupant) exists() bool { return o.spelling != "" }

// find looks up an NFC name.
func (l *level) find(name string) (occupant, error) {
	if l.spellings == nil {
		if err := l.relist(); err != nil {
			return occupant{}, err
		}
	}
	spelling, listed := l.spellings[name]
	if !listed {
		spelling = name
	}
	st, err := l.stat(spelling)
	if err != nil {
		return occupant{}, skipBadName(fsutil.IgnoreMissing(err))
	}
	if listed {
		return occupant{stamp: st, spelling: spelling}, nil
	}
	return l.identify(name, st)
}

// identify explains a name that the disk answers to but did not list:
// it was made since, or it is an alias.
func (l *level) identify(name string, st stamp) (occupant, error) {
	if err := l.relist(); err != nil {
		return occupant{}, err
	}
	if spelling, listed := l.spellings[name]; listed {
		return occupant{stamp: st, spelling: spelling}, nil
	}
	for other, spelling := range l.spellings {
		if strings.EqualFold(other, name) {
			return occupant{stamp: st, spelling: spelling, isAlias: true}, nil
		}
	}
	if _, err := l.stat(name); errors.Is(err, fs.ErrNotExist) {
		return occupant{}, nil
	}
	return occupant{}, &SkipError{clash("another name")}
}

func (l *level) relist() error {
	found, err := list(l.dir)
	if err != nil {
		return err
	}
	l.spellings = make(map[string]string, len(found.names))
	for _, name := range found.names {
		l.spellings[name] = found.spelling(name)
	}
	return nil
}

// forget notes that a name, as spelled on disk, is gone.
func (l *level) forget(spelling string) { delete(l.spellings, toNFC(spelling)) }
