package mapping

import (
	"fmt"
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
	if len(p.inTheWay(it)) > 0 {
		p.wait(it)
		return
	}
	p.Incoming = append(p.Incoming, Incoming{engine.Change{Path: it.path, Change: changeOf(it.link, it.path)}, edit, Link{Item: it.id, Path: it.path, Basis: head}})
}

// wait leaves an item for the next round. If its own file is what it waits for, that goes now, and comes back from the server.
func (p *planner) wait(it *item) {
	p.Blocked = true
	p.skip(it.path, "another file is in its place")
	if it.file != nil && p.waitsForItself(it) {
		// This link is saved before the file goes, so that its absence is never taken for a deletion.
		link := Link{Item: it.id, Path: it.file.Path, Basis: it.link.Basis}
		p.Agreed = append(p.Agreed, link)
		p.Incoming = append(p.Incoming, Incoming{engine.Change{Path: link.Path, Change: engine.Deleted}, engine.FileEdit{Path: link.Path}, link})
	}
}
