package mapping

import (
	"path"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

// leaveOutRemoved keeps a file from coming back that git has deleted before this machine was linked to it. The deletion
// is left to the machine that sent the file, because here nothing tells it from a copy that another program has put there.
func (p *planner) leaveOutRemoved() {
	arriving := map[string][]*item{}
	var paths []string
	for _, it := range p.items {
		if !p.isArriving(it) {
			continue
		}
		for _, key := range p.keysOf(p.shown(it.id)) {
			arriving[key] = append(arriving[key], it)
		}
		if link, linked := p.Links[it.id]; linked && !link.hasBasis() {
			paths = append(paths, link.Path) // an earlier plan has left it out
		}
	}
	if len(arriving) == 0 {
		return
	}
	removed, err := p.Git.Removed()
	p.fail(err)
	paths = append(paths, removed...)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		for _, key := range keysAt(path) {
			p.leaveOutRemovedAt(path, arriving[key])
		}
	}
}

// isArriving reports whether an item would give this machine a file that it has no link to.
func (p *planner) isArriving(it *item) bool {
	return it.file == nil && p.exists(it.id) && !p.inConflict(it.id) && (!it.link.hasBasis() || p.isDeletion(it.link.Basis))
}

func (p *planner) leaveOutRemovedAt(path string, arriving []*item) {
	if _, exists := p.Files.Find(path); exists || len(arriving) == 0 {
		return
	}
	p.fail(p.Git.EachVersionSince(path, "", func(content []byte) {
		for _, it := range arriving {
			if !it.removed && p.holds(p.shown(it.id), content) && !p.serverSawItGo(it, path, content) {
				it.removed = true
				p.plan.Agreed = append(p.plan.Agreed, Link{Item: it.id, Path: path})
				p.skip(path, "git has deleted it, but the server still has it; to get it back: coffer sync restore "+shellescape.Quote(path))
			}
		}
	}))
}

// serverSawItGo reports whether the same file may have been at that path before the item came there. Git's
// deletion is then one that the server knows, and the item is what brings the file back.
func (p *planner) serverSawItGo(it *item, removed string, content []byte) bool {
	deletions := slices.DeleteFunc(p.withAncestors(p.heads(it.id)...), p.isLive)
	earlierLives := p.withAncestors(deletions...)
	return slices.ContainsFunc(p.namesakes(p.shown(it.id)), func(id object.ID) bool {
		other := p.revision(id)
		isEarlier := other.Line().Item != it.id || slices.Contains(earlierLives, id)
		mayHaveBeenThere := p.folderPathOf(other) == path.Dir(removed) || p.mayHaveMoved(object.FolderOf(other))
		return isEarlier && mayHaveBeenThere && p.holds(other, content)
	})
}

// namesakes lists all the server's revisions whose files have the same name as this one's.
func (p *planner) namesakes(revision object.Revision) []object.ID {
	if p.index.namesakes == nil {
		p.index.namesakes = map[string][]object.ID{}
		for _, row := range p.Remote {
			for _, id := range p.withAncestors(row.Heads...) {
				name := fileName(p.revision(id))
				p.index.namesakes[name] = append(p.index.namesakes[name], id)
			}
		}
	}
	return p.index.namesakes[fileName(revision)]
}

// mayHaveMoved reports whether a folder, or one above it, has had an earlier revision.
func (p *planner) mayHaveMoved(folder object.ItemID) bool {
	for seen := map[object.ItemID]bool{}; folder != "" && !seen[folder]; folder = p.parentOf(folder) {
		if len(p.shown(folder).Line().Parents) > 0 {
			return true
		}
		seen[folder] = true
	}
	return false
}
