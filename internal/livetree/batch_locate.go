package livetree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/coffer-sync/coffer/internal/githash"
)

// purpose decides what it means when a folder on the way to a file is not there.
type purpose int

const (
	toRemove purpose = iota
	toReplace
	toCreate // the only one that makes folders
)

// locate opens the folder of a path and looks up its last name.
func (b *Batch) locate(path string, why purpose) (*level, occupant, error) {
	if reason, ok := CheckPath(path); !ok {
		return nil, occupant{}, &SkipError{reason}
	}
	folder, name := split(path)
	at, err := b.enterRoot(why)
	names := components(folder)
	for depth := 1; err == nil && depth <= len(names); depth++ {
		at, err = b.enter(at, names[:depth], why)
	}
	if err != nil {
		return nil, occupant{}, err
	}
	target, err := at.find(name)
	return at, target, err
}

// locateForWrite also clears empty folders out of the way of a new file.
func (b *Batch) locateForWrite(path string, seen githash.Entry) (*level, occupant, error) {
	why := toCreate
	if seen.Exists() {
		why = toReplace
	}
	at, target, err := b.locate(path, why)
	if err != nil {
		return nil, target, missingIsChanged(err)
	}
	if why == toCreate && target.mode.IsDir() {
		b.cursor.closeFrom(len(components(path)))
		if removeEmptyFolders(at.dir, target.spelling) {
			at.forget(target.spelling)
			return at, occupant{}, nil
		}
		err = &SkipError{reasonFolderInWay}
	}
	if target.isAlias {
		err = &SkipError{clash(target.spelling)}
	}
	return at, target, err
}

func (b *Batch) enterRoot(why purpose) (*level, error) {
	at, err := b.cursor.top()
	if why != toCreate || !errors.Is(err, fs.ErrNotExist) {
		return at, err
	}
	if err := os.MkdirAll(filepath.Dir(b.tree.Root), 0o700); err != nil {
		return nil, err
	}
	err = os.Mkdir(b.tree.Root, 0o777)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	b.madeRoot = err == nil
	if at, err = b.cursor.top(); errors.Is(err, fs.ErrNotExist) {
		return nil, &SkipError{reasonDanglingRoot}
	}
	return at, err
}

// enter opens the folder at path, whose parent is open.
func (b *Batch) enter(parent *level, path []string, why purpose) (*level, error) {
	depth, name := len(path), path[len(path)-1]
	if at, ok := b.cursor.opened(depth, parent.spellings[name]); ok {
		return at, nil
	}
	b.cursor.closeFrom(depth)
	found, err := parent.find(name)
	switch {
	case err != nil:
	case !found.exists() && why != toCreate, why == toRemove && (found.isAlias || found.mode.IsRegular()):
		err = fs.ErrNotExist
	case !found.exists():
		err = b.makeFolder(parent, name)
	case found.isAlias:
		err = b.takeOverAlias(parent, path, found, why)
	case found.mode.IsRegular():
		err = &SkipError{Reason(join(parent.path, name) + " is a file here, not a folder")}
	case !found.mode.IsDir():
		err = &SkipError{Reason(join(parent.path, name)+" is ") + irregular(found.mode)}
	}
	if err != nil {
		return nil, err
	}
	return b.cursor.enter(depth, parent.spellings[name])
}

func (b *Batch) makeFolder(parent *level, name string) error {
	if err := parent.mkdir(name); errors.Is(err, fs.ErrExist) {
		return ErrChanged
	} else if err != nil {
		return skipBadName(err)
	}
	parent.spellings[name] = name
	b.dirty[parent.path] = true
	b.madeFolders = append(b.madeFolders, join(parent.path, name))
	return nil
}

// takeOverAlias gives a differently-cased folder the wanted name, if only ignored files keep it
// alive. They must be ignored under both names, or the new one would let them out.
func (b *Batch) takeOverAlias(parent *level, path []string, alias occupant, why purpose) error {
	folder, name := path[:len(path)-1], path[len(path)-1]
	inForce, err := b.rulesDownTo(len(folder))
	if err != nil || why != toCreate || !alias.mode.IsDir() ||
		!holdsOnlyIgnored(parent.dir, alias.spelling, child(folder, toNFC(alias.spelling)), inForce) ||
		!holdsOnlyIgnored(parent.dir, alias.spelling, path, inForce) {
		return &SkipError{clash(alias.spelling)}
	}
	if err := b.site(parent).respell(alias.spelling, name); err != nil {
		return err
	}
	parent.forget(alias.spelling)
	parent.spellings[name] = name
	b.dirty[parent.path] = true
	return nil
}

// rulesDownTo reads the ignore rules of the open folder at this depth.
func (b *Batch) rulesDownTo(depth int) (inForce rules, err error) {
	for i, at := range b.cursor.stack[:depth+1] {
		found, err := list(at.dir)
		if err != nil {
			return nil, err
		}
		if inForce, err = inForce.within(at.dir, found, i); err != nil {
			return nil, err
		}
	}
	return inForce, nil
}
