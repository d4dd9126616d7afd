package mapping

import (
	"path"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/entryfile"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// catchUp moves the links on to the revisions that have reached this machine through git, as if the bridge
// had written them. Whatever has happened to those files since is then a local change like any other.
func (p *planner) catchUp() {
	taken := map[string]bool{} // the files that a link accounts for
	for _, it := range p.items {
		taken[it.link.Path] = taken[it.link.Path] || p.isUnchanged(it)
	}
	var behind []*item
	// Where a deleted item and a live one had the same file, it is the live one's.
	for _, live := range []bool{true, false} {
		for _, it := range p.items {
			if p.exists(it.id) == live && (live || !p.Joining) && p.mayCatchUp(it) && !p.findDelivered(it, taken) {
				behind = append(behind, it)
			}
		}
	}
	if len(behind) > 0 && !p.Joining {
		p.fail(p.WithInterims(func(interims []engine.InterimVersion) { p.findOvertaken(behind, p.indexInterims(interims), taken) }))
	}
}

func (p *planner) isUnchanged(it *item) bool {
	file, exists := p.Files.Find(it.link.Path)
	return exists && file.Version == it.link.Version
}

func (p *planner) mayCatchUp(it *item) bool {
	return len(p.heads(it.id)) == 1 && p.heads(it.id)[0] != it.link.Basis && (it.link.Version == "" || p.Files.Hidden(it.link.Path) == "")
}

func (p *planner) advance(it *item, link Link) {
	link.Item = it.id
	it.link, p.Agreed = link, append(p.Agreed, link)
}

// findDelivered looks for a file that is one of an item's new revisions.
func (p *planner) findDelivered(it *item, taken map[string]bool) bool {
	unchanged := p.isUnchanged(it)
	for _, id := range p.since(it) {
		for _, file := range p.candidates(p.revision(id)) {
			if mine := file.Path == it.link.Path; (unchanged && mine || !unchanged && !taken[file.Path]) && p.fileHolds(file, []object.ID{id}) {
				taken[file.Path] = true
				p.advance(it, Link{Path: file.Path, Basis: id, Version: file.Version})
				return true
			}
		}
	}
	return false
}

// interimIndex lists versions by path, and those of entries also by their folder and a slash.
type interimIndex map[string][]engine.InterimVersion

// indexInterims leaves out the paths at which git has not written what it has: there the file says nothing about a version.
func (p *planner) indexInterims(interims []engine.InterimVersion) interimIndex {
	index := interimIndex{}
	for _, interim := range interims {
		if file, _ := p.Files.Find(interim.Path); file.Version != interim.Latest || p.Files.Hidden(interim.Path) != "" || !p.bridges(interim.Path) {
			continue
		}
		index[interim.Path] = append(index[interim.Path], interim)
		if folder := path.Dir(interim.Path) + "/"; strings.HasSuffix(interim.Path, entryfile.Suffix) {
			index[folder] = append(index[folder], interim)
		}
	}
	return index
}

// findOvertaken looks for the revisions that git has brought and then replaced, moved or deleted.
func (p *planner) findOvertaken(behind []*item, index interimIndex, taken map[string]bool) {
	type sighting struct{ path, version string }
	found, claims := map[*item]Link{}, map[sighting]int{}
	for _, it := range behind {
		if link, ok := p.newestSeen(it, index); ok {
			found[it] = link
			claims[sighting{link.Path, link.Version}]++
		}
	}
	for _, it := range behind {
		// When two items had the same file, git may have deleted it for either.
		link, ok := found[it]
		if file, _ := p.Files.Find(link.Path); ok && (link.Version == "" || claims[sighting{link.Path, link.Version}] == 1 && (file.Version != link.Version || !taken[link.Path])) {
			p.advance(it, link)
		}
	}
}

func (p *planner) newestSeen(it *item, index interimIndex) (Link, bool) {
	news := p.since(it)
	wasDeleted := slices.ContainsFunc(news, func(id object.ID) bool { return !p.isLive(id) })
	for _, id := range news {
		if !p.isLive(id) {
			if it.link.Version != "" && slices.ContainsFunc(index[it.link.Path], func(v engine.InterimVersion) bool { return v.Version == "" }) {
				return Link{Path: it.link.Path, Basis: id}, true
			}
			continue
		}
		if interim, ok := p.sightingOf(p.revision(id), index); ok {
			// The file may be gone by that deletion, and this revision be what brings it back.
			return Link{Path: interim.Path, Basis: id, Version: interim.Version}, interim.Latest != "" || !wasDeleted
		}
	}
	return Link{}, false
}

func (p *planner) sightingOf(revision object.Revision, index interimIndex) (engine.InterimVersion, bool) {
	keys := p.pathsOf(revision)
	if revision.Kind() == object.KindEntry {
		keys = []string{path.Dir(keys[0]) + "/"}
	}
	for _, key := range keys {
		for _, interim := range index[key] {
			if interim.Version == "" {
				continue
			}
			if content, err := interim.Read(object.MaxSourceBytes); err == nil && p.holds(revision, content) && p.ledToFile(interim, revision) {
				return interim, true
			}
		}
	}
	return engine.InterimVersion{}, false
}

// ledToFile is false for a version that lost a conflict in git, where a clock has chosen.
func (p *planner) ledToFile(interim engine.InterimVersion, revision object.Revision) bool {
	led := interim.Latest == "" || interim.Latest == interim.Version
	if !led {
		p.fail(p.EachVersionSince(interim.Path, "", func(content []byte) { led = led || p.holds(revision, content) }))
	}
	return led
}
