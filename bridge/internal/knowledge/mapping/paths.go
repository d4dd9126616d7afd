package mapping

import (
	"path"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// target is where an item's file belongs. It keeps its name for as long as the item keeps its own.
func (p *planner) target(it *item) string {
	shown := p.shown(it.id, it.link.Basis)
	switch {
	case it.link.Basis != "" && (len(p.heads(it.id)) > 1 || !p.exists(it.id)):
		return it.link.Path
	case it.link.Version != "" && label(shown) == label(p.revision(it.link.Basis)):
		return p.folderPath(object.FolderOf(shown), it.kind) + "/" + path.Base(it.link.Path)
	}
	return p.pathOf(shown)
}

// assignPaths gives each item a path that no other file or folder keeps or gets.
func (p *planner) assignPaths() {
	folders, claimed := map[string]bool{}, map[string]bool{}
	for _, it := range p.items {
		if it.stuck && it.file != nil || len(p.heads(it.id)) == 0 {
			it.path = it.file.Path
		} else {
			it.path = p.target(it)
		}
		for folder := path.Dir(it.path); folder != "." && !folders[folder] && p.exists(it.id); folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	settled := func(it *item) bool { return it.path == it.link.Path && it.link.Version != "" || p.at[it.path] == it }
	for _, it := range p.items {
		if p.exists(it.id) && (settled(it) || it.path == it.link.Path && len(p.heads(it.id)) > 1) {
			claimed[it.path] = true
		}
	}
	for _, it := range p.items {
		if !p.exists(it.id) || settled(it) && (it.stuck || !folders[it.path]) || it.link.Basis != "" && len(p.heads(it.id)) > 1 {
			continue
		}
		if claimed[it.path] || folders[it.path] || slices.ContainsFunc(p.filesAt(it.path), p.stays) {
			it.path = uniquePath(it.path, it.id)
		}
		claimed[it.path] = true
	}
}

// filesAt returns the file at a path, or those in the folder there.
func (p *planner) filesAt(path string) []engine.File {
	if file, exists := p.Files.Find(path); exists {
		return []engine.File{file}
	}
	return p.Files.Under(path)
}

// stays reports whether a file is neither to be deleted nor to be moved.
func (p *planner) stays(file engine.File) bool {
	owner := p.at[file.Path]
	return owner == nil || owner.stuck || !p.bridges(owner.path) || owner.path == file.Path && p.exists(owner.id)
}

// inTheWay returns the files that must go before an item's can be written.
func (p *planner) inTheWay(it *item) []engine.File {
	if p.at[it.path] == it {
		return nil
	}
	for folder := path.Dir(it.path); folder != "."; folder = path.Dir(folder) {
		if file, exists := p.Files.Find(folder); exists {
			return []engine.File{file}
		}
	}
	return p.filesAt(it.path)
}

// waitsForItself finds the files that have swapped names, and one that moves into a folder of its own name.
func (p *planner) waitsForItself(it *item) bool {
	seen := map[*item]bool{}
	for queue := []*item{it}; len(queue) > 0; queue = queue[1:] {
		for _, file := range p.inTheWay(queue[0]) {
			if owner := p.at[file.Path]; owner == it {
				return true
			} else if !p.stays(file) && !seen[owner] {
				seen[owner], queue = true, append(queue, owner)
			}
		}
	}
	return false
}
