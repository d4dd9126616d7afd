package mapping

import (
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/entryfile"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// pairFiles finds each item's file, by the surest evidence first.
func (p *planner) pairFiles() {
	for _, find := range []func(*item){p.pairUnchanged, p.pairLiving, p.pairWhereItWas, p.pairWhereItBelongs, p.pairRecreated} {
		for _, it := range p.items {
			if it.file == nil {
				find(it)
			}
		}
	}
	p.pairMoved(func(path, version string) string { return version + "/" + baseName(path) })
	p.pairMoved(func(_, version string) string { return version })
	p.pairMoved(func(path, _ string) string { return baseName(path) })
}

func baseName(file string) string { return path.Base(file) }

// vacant returns the file at path if no item has it yet.
func (p *planner) vacant(path string) (engine.File, bool) {
	file, exists := p.Files.Find(path)
	return file, exists && p.at[path] == nil && p.bridges(path)
}

func (p *planner) pair(it *item, file engine.File) { it.file, p.at[file.Path] = &file, it }

// Two links name one path when git has brought both the end of one item and the start of another.
func (p *planner) pairUnchanged(it *item) {
	if p.isUnchanged(it) {
		p.pairWhereItWas(it)
	}
}

func (p *planner) pairLiving(it *item) {
	if p.exists(it.id) {
		p.pairWhereItWas(it)
	}
}

func (p *planner) pairWhereItWas(it *item) {
	file, ok := p.vacant(it.link.Path)
	if !ok || it.link.Version == "" {
		return
	}
	p.pair(it, file)
	// A move that was cut off has left a copy, which must not become an item of its own.
	if target := p.target(it); target != file.Path && !p.isLinked(target) {
		if twin, ok := p.vacant(target); ok && file.Version == it.link.Version && p.fileHolds(twin, p.heads(it.id)) {
			p.at[target] = it
		}
	}
}

func (p *planner) isLinked(path string) bool {
	if p.linked == nil {
		p.linked = map[string]bool{}
		for _, it := range p.items {
			p.linked[it.link.Path] = p.linked[it.link.Path] || it.link.Version != ""
		}
	}
	return p.linked[path]
}

// pairWhereItBelongs finds what git has brought before the bridge could.
func (p *planner) pairWhereItBelongs(it *item) {
	if it.link.Version != "" && p.Files.Hidden(it.link.Path) != "" || !p.exists(it.id) && (p.Joining || it.link.Basis != "") {
		return
	}
	news := p.since(it)
	for _, id := range news {
		for _, file := range p.candidates(p.revision(id)) {
			// A name is enough for a head. An entry has none, and an older name may have been used again.
			byName := it.kind != object.KindEntry && slices.Contains(p.heads(it.id), id)
			if byName || p.fileHolds(file, news) {
				p.pair(it, file)
				return
			}
		}
	}
	if it.link.Version != "" {
		// Its folder may have been moved.
		if file, ok := p.vacant(p.target(it)); ok {
			p.pair(it, file)
		}
	}
}

// since lists the revisions that the server has got since an item's link, heads first.
func (p *planner) since(it *item) []object.ID {
	heads := p.heads(it.id)
	if len(heads) == 1 && heads[0] == it.link.Basis {
		return nil
	}
	var known []object.ID
	if it.link.Basis != "" {
		known = append(p.ancestors(it.link.Basis), it.link.Basis)
	}
	return slices.DeleteFunc(slices.Concat(heads, p.ancestors(heads...)), func(id object.ID) bool { return slices.Contains(known, id) })
}

func (p *planner) candidates(revision object.Revision) (files []engine.File) {
	var paths []string
	switch r := revision.(type) {
	case *object.Deletion:
	case *object.Entry:
		for _, file := range p.entriesSaying(r.Content.Statement) {
			if p.isAt(revision, file.Path) {
				paths = append(paths, file.Path)
			}
		}
	default:
		paths = p.pathsOf(revision)
	}
	for _, path := range paths {
		if file, ok := p.vacant(path); ok {
			files = append(files, file)
		}
	}
	return files
}

func (p *planner) fileHolds(file engine.File, revisions []object.ID) bool {
	content, err := p.read(file)
	return err == nil && slices.ContainsFunc(revisions, func(id object.ID) bool { return p.holds(p.revision(id), content) })
}

// pairRecreated gives a deleted item back its place, so that two machines which restore a file make one revision.
func (p *planner) pairRecreated(it *item) {
	if file, ok := p.vacant(it.link.Path); ok {
		p.pair(it, file)
	}
}

// pairMoved matches the files that are gone with new ones, where a key is alike in exactly one of each.
func (p *planner) pairMoved(key func(path, version string) string) {
	gone := map[string][]*item{}
	for _, it := range p.items {
		if p.isGone(it) {
			k := key(it.link.Path, it.link.Version)
			gone[k] = append(gone[k], it)
		}
	}
	if len(gone) == 0 {
		return
	}
	found := map[string][]engine.File{}
	for _, file := range p.newFiles() {
		k := key(file.Path, file.Version)
		found[k] = append(found[k], file)
	}
	for k, items := range gone {
		if len(items) == 1 && len(found[k]) == 1 {
			p.pair(items[0], found[k][0])
		}
	}
}

// isGone reports whether an item's file has been taken away, and is not merely out of sight.
func (p *planner) isGone(it *item) bool {
	return it.file == nil && it.link.Version != "" && p.Files.Hidden(it.link.Path) == ""
}

func (p *planner) newFiles() []engine.File {
	return slices.DeleteFunc(slices.Clone(p.Files.All()), func(f engine.File) bool { return p.at[f.Path] != nil || !p.bridges(f.Path) })
}

// addNewFiles gives the remaining files items of their own, if there is room for them and their folders.
func (p *planner) addNewFiles() {
	files, folders := p.newFiles(), map[string]bool{}
	for _, file := range files {
		for folder := path.Dir(file.Path); folder != "." && !folders[folder] && p.findFolder(folder, object.KindSource) == ""; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	if needed := max(len(p.Space), 1) + len(files) + len(folders); needed > object.MaxItems && len(files) > 0 {
		p.Overflow = needed
		return
	}
	for _, file := range files {
		p.addFile(file, "")
	}
}

// addFile makes an item. Without a kind, it gets one when the file is read.
func (p *planner) addFile(file engine.File, kind object.Kind) {
	it := &item{id: newItemID(), kind: kind}
	if strings.HasSuffix(file.Path, entryfile.Suffix) {
		it.kind = object.KindEntry
	}
	p.add(it)
	p.pair(it, file)
}

func newItemID() object.ItemID { return object.ItemID(uuid.NewString()) }
