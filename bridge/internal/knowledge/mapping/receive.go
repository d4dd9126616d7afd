package mapping

import (
	"fmt"
	"path"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// receive plans the writes that bring the files in line with their items' heads.
func (p *planner) receive() {
	p.assignPaths()
	for _, it := range p.items {
		heads := p.heads(it.id)
		switch {
		case len(heads) == 0, it.stuck:
		case it.pending, !slices.Equal(heads, p.Remote[it.id].Heads):
			p.Again = p.Again || len(heads) == 1 && (heads[0] != it.link.Basis || it.file != nil && it.file.Path != it.path)
		case it.file == nil && it.link.Version != "":
			p.skipIfBehind(it)
		case len(heads) > 1 && it.link.Basis != "": // in a conflict the file is left alone
		case !p.exists(it.id):
			p.receiveDeletion(it, heads[0])
		default:
			p.receiveFile(it, heads[slices.IndexFunc(heads, p.isLive)])
		}
	}
}

// skipIfBehind tells of an item whose file is out of sight only if the server has news of it.
func (p *planner) skipIfBehind(it *item) {
	if len(p.since(it)) > 0 && len(p.Files.Held()) == 0 {
		p.skip(it.link.Path, p.Files.Hidden(it.link.Path))
	}
}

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

// assignPaths gives each item a path that no other file or folder has or gets.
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
	for _, it := range p.items {
		if it.path == it.link.Path && (it.link.Version != "" || len(p.heads(it.id)) > 1) {
			claimed[it.path] = p.exists(it.id)
		}
	}
	for _, it := range p.items {
		if !p.exists(it.id) || p.at[it.path] == it || it.path == it.link.Path && it.link.Version != "" {
			continue
		}
		if claimed[it.path] || folders[it.path] || p.occupied(it.path) {
			it.path = uniquePath(it.path, it.id)
		}
		claimed[it.path] = true
	}
}

// occupied reports whether a file or folder is at path, and will stay.
func (p *planner) occupied(path string) bool {
	stays := func(file engine.File) bool {
		owner := p.at[file.Path]
		return owner == nil || owner.stuck || owner.pending || p.exists(owner.id)
	}
	file, exists := p.Files.Find(path)
	return exists && stays(file) || slices.ContainsFunc(p.Files.Under(path), stays)
}

func (p *planner) receiveDeletion(it *item, head object.ID) {
	if it.file == nil {
		p.agree(it, head)
		return
	}
	link := Link{Item: it.id, Path: it.file.Path, Basis: head}
	p.Incoming = append(p.Incoming, Incoming{engine.Change{Path: link.Path, Change: engine.Deleted}, engine.FileEdit{Path: link.Path}, link})
}

func (p *planner) receiveFile(it *item, head object.ID) {
	if it.file != nil && head == it.link.Basis && it.file.Path == it.path || !p.bridges(it.path) {
		return
	}
	revision, edit := p.revision(head), engine.FileEdit{Path: it.path}
	if it.file != nil && it.file.Path != it.path {
		edit.From = it.file.Path
	}
	// A file that says the same keeps its own line ends and layout.
	if same := it.file != nil && (head == it.link.Basis || p.fileHolds(*it.file, []object.ID{head})); same && edit.From == "" {
		p.agree(it, head)
		return
	} else if !same {
		edit.Content = func() ([]byte, error) { return p.render(revision) }
	}
	if source, ok := revision.(*object.Source); ok && source.Size > object.MaxSourceBytes {
		p.skip(it.path, fmt.Sprintf("larger than the %d MiB that a bridge takes", object.MaxSourceBytes>>20))
		return
	}
	if owner := p.at[it.path]; owner != it && p.occupied(it.path) {
		p.skip(it.path, "another file is in its place")
		return
	}
	p.Incoming = append(p.Incoming, Incoming{engine.Change{Path: it.path, Change: changeOf(it.link, it.path)}, edit, Link{Item: it.id, Path: it.path, Basis: head}})
}
