package mapping

import (
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// catchUp moves the links on to the revisions that have reached this machine through git, as if the bridge
// had written them. Whatever has happened to those files since is then a local change like any other.
func (p *planner) catchUp() {
	taken := map[string]bool{} // the files that a link accounts for
	var living, deleted []*item
	for _, it := range p.items {
		if p.isUnchanged(it) {
			taken[it.link.Path] = true
		}
		switch {
		case p.inConflict(it.id), p.isHead(it.id, it.link.Basis), p.isHidden(it):
		case p.exists(it.id):
			living = append(living, it)
		case !p.Joining:
			deleted = append(deleted, it)
		}
	}
	var behind []*item
	// Where a deleted item and a living one had the same file, it is the living one's.
	for _, it := range slices.Concat(living, deleted) {
		if link, found := p.findDelivered(it, taken); found {
			taken[link.Path] = true
			p.advance(it, link)
		} else {
			behind = append(behind, it)
		}
	}
	if len(behind) > 0 && !p.Joining {
		p.fail(p.Git.WithInterims(func(interims []engine.InterimVersion) { p.advanceOvertaken(behind, p.indexInterims(interims), taken) }))
	}
}

func (p *planner) advance(it *item, link Link) {
	link.Item = it.id
	it.link, p.plan.Agreed = link, append(p.plan.Agreed, link)
}

// findDelivered looks for a file that is one of an item's new revisions.
func (p *planner) findDelivered(it *item, taken map[string]bool) (Link, bool) {
	mayOwn := func(path string) bool {
		if p.isUnchanged(it) {
			return path == it.link.Path
		}
		return !taken[path]
	}
	for _, id := range p.news(it) {
		for _, file := range p.candidates(p.revision(id)) {
			if mayOwn(file.Path) && p.fileHolds(file, id) {
				return Link{Path: file.Path, Basis: id, Version: file.Version}, true
			}
		}
	}
	return Link{}, false
}

// interimIndex lists versions under the keys of their paths.
type interimIndex map[string][]engine.InterimVersion

// indexInterims leaves out the paths at which git has not written what it has: there the file says nothing about a version.
func (p *planner) indexInterims(interims []engine.InterimVersion) interimIndex {
	index := interimIndex{}
	for _, interim := range interims {
		if file, _ := p.Files.Find(interim.Path); file.Version != interim.Latest || p.Files.Hidden(interim.Path) != "" || !p.Only.covers(interim.Path) {
			continue
		}
		for _, key := range keysAt(interim.Path) {
			index[key] = append(index[key], interim)
		}
	}
	return index
}

func isRemoval(interim engine.InterimVersion) bool { return interim.Version == "" }

// advanceOvertaken catches up with the revisions that git has brought and then replaced, moved or deleted.
func (p *planner) advanceOvertaken(behind []*item, index interimIndex, taken map[string]bool) {
	type sighting struct{ path, version string }
	found, claims := map[*item]Link{}, map[sighting]int{}
	for _, it := range behind {
		if link, ok := p.newestSeen(it, index); ok {
			found[it] = link
			claims[sighting{link.Path, link.Version}]++
		}
	}
	// When two items had the same file, git may have deleted it for either.
	isContested := func(link Link) bool {
		file, _ := p.Files.Find(link.Path)
		return claims[sighting{link.Path, link.Version}] > 1 || file.Version == link.Version && taken[link.Path]
	}
	for _, it := range behind {
		if link, ok := found[it]; ok && (!link.hadFile() || !isContested(link)) {
			p.advance(it, link)
		}
	}
}

// newestSeen returns the link to the newest of an item's news that git has seen too.
func (p *planner) newestSeen(it *item, index interimIndex) (Link, bool) {
	news := p.news(it)
	for _, id := range news {
		if p.isDeletion(id) {
			if it.link.hadFile() && slices.ContainsFunc(index[it.link.Path], isRemoval) {
				return Link{Path: it.link.Path, Basis: id}, true
			}
		} else if interim, seen := p.sightingOf(p.revision(id), index); seen {
			// The file may be gone by a deletion among the news, and this revision be what brings it back.
			return Link{Path: interim.Path, Basis: id, Version: interim.Version}, interim.Latest != "" || !slices.ContainsFunc(news, p.isDeletion)
		}
	}
	return Link{}, false
}

func (p *planner) sightingOf(revision object.Revision, index interimIndex) (engine.InterimVersion, bool) {
	for _, key := range p.keysOf(revision) {
		for _, interim := range index[key] {
			if isRemoval(interim) {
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
		p.fail(p.Git.EachVersionSince(interim.Path, "", func(content []byte) { led = led || p.holds(revision, content) }))
	}
	return led
}
