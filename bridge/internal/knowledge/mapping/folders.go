package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// folderIndex finds a folder by its place. The root is at the zero place.
type folderIndex map[place]object.ItemID

// folders indexes the space when first asked, and again after a folder has moved.
func (p *planner) folders() folderIndex {
	if p.index != nil {
		return p.index
	}
	p.index = folderIndex{}
	for _, row := range p.Space.Rows() {
		if row.Kind != object.KindDirectory {
			continue
		}
		at := p.placeOf(row.Item)
		if other := p.index[at]; other == "" || !p.exists(other) && p.exists(row.Item) {
			p.index[at] = row.Item
		}
	}
	return p.index
}

func placeAt(folder string) place {
	tree, below, _ := strings.Cut(folder, "/")
	return place{tree, below}
}

// findFolder returns the folder that keeps items of a kind at a path, or nothing.
func (p *planner) findFolder(folder string, kind object.Kind) object.ItemID {
	at := placeAt(folder)
	if found := p.folders()[at]; found != "" || at.below == "" || at.tree != homeOf(kind) {
		return found
	}
	return p.folders()[place{below: at.below}]
}

// folderFor is findFolder that makes what is missing. The root's path is a dot.
func (p *planner) folderFor(folder string, kind object.Kind) (_ object.ItemID, err error) {
	found := p.folders()[place{}]
	if folder != "." {
		found = p.findFolder(folder, kind)
	}
	if found != "" {
		return found, p.revive(found)
	}
	if len(p.Space) >= object.MaxItems-1 {
		return "", errFull
	}
	directory := &object.Directory{Lineage: object.Lineage{Item: newItemID()}}
	if err := p.sendFolder(directory, folder, kind, engine.Added); err != nil {
		return "", err
	}
	p.index[p.placeOf(directory.Item)] = directory.Item
	return directory.Item, nil
}

func (p *planner) sendFolder(directory *object.Directory, folder string, kind object.Kind, change engine.ChangeKind) error {
	if err := p.allowed(folder + "/"); err != nil {
		return fmt.Errorf("its folder %s: %w", folder, err)
	}
	if folder != "." {
		if directory.Name = path.Base(folder); !travels(directory.Name, safeFolderName) {
			return fmt.Errorf("its folder %s: %w", folder, errName)
		}
		parent, err := p.folderFor(path.Dir(folder), kind)
		if err != nil {
			return err
		}
		directory.Parent = &parent
	}
	_, err := p.revise(engine.Change{Path: folder + "/", Change: change}, directory)
	return err
}

// revive brings back a deleted folder, and those above it, for something that is put into it.
func (p *planner) revive(folder object.ItemID) error {
	for folder != "" && !p.exists(folder) {
		last, ok := p.shown(folder, "").(*object.Directory)
		if !ok {
			break
		}
		if _, err := p.revise(p.folderChange(folder, engine.Added), p.successor(last)); err != nil {
			return err
		}
		folder = object.FolderOf(last)
	}
	return nil
}

func (p *planner) folderChange(folder object.ItemID, change engine.ChangeKind) engine.Change {
	return engine.Change{Path: p.folderPath(folder, object.KindSource) + "/", Change: change}
}

// renameFolders moves a folder whose files have all left it for a new one, so that it keeps its item and they need no revision.
func (p *planner) renameFolders() {
	targets := map[object.ItemID]string{}
	for _, it := range p.items {
		if it.file == nil || it.link.Version == "" || it.file.Path == it.link.Path {
			continue
		}
		folder := object.FolderOf(p.lastLive(it.link.Basis))
		for from, to := it.link.Path, it.file.Path; path.Base(from) == path.Base(to) && folder != ""; folder = object.FolderOf(p.shown(folder, "")) {
			from, to = path.Dir(from), path.Dir(to)
			if at := p.placeOf(folder); at != placeAt(from) || at.below == "" || placeAt(to).below == "" || len(p.Files.Under(from)) > 0 {
				break
			}
			targets[folder] = cmp.Or(targets[folder], to)
		}
	}
	// A folder takes those inside it along, so it goes first.
	for _, folder := range slices.SortedFunc(maps.Keys(targets), func(a, b object.ItemID) int { return cmp.Or(cmp.Compare(targets[a], targets[b]), cmp.Compare(a, b)) }) {
		p.renameFolder(folder, targets[folder])
	}
}

func (p *planner) renameFolder(folder object.ItemID, to string) {
	from := p.folderPath(folder, object.KindSource)
	if p.findFolder(to, object.KindSource) != "" || within(to, from) || len(p.heads(folder)) > 1 || !p.exists(folder) || p.hidesAny(from) || !p.bridges(from) {
		return
	}
	oldParent := object.FolderOf(p.shown(folder, ""))
	directory := &object.Directory{Lineage: object.Lineage{Item: folder, Parents: p.heads(folder)}}
	if p.sendFolder(directory, to, object.KindSource, engine.Moved) == nil { // otherwise each file tells why
		p.renamedFolder, p.vacated, p.index = true, append(p.vacated, oldParent), nil
		clear(p.places)
	}
}

// hidesAny reports whether a folder still has an item's file that is out of sight.
func (p *planner) hidesAny(folder string) bool {
	return slices.ContainsFunc(p.items, func(it *item) bool {
		return it.file == nil && it.link.Version != "" && within(it.link.Path, folder) && !p.isGone(it)
	})
}

// deleteVacatedFolders deletes the folders that this plan has emptied, but never a tree.
func (p *planner) deleteVacatedFolders() {
	if len(p.vacated) == 0 {
		return
	}
	children := map[object.ItemID]int{}
	for _, row := range p.Space {
		for _, head := range row.Heads {
			children[object.FolderOf(p.revision(head))]++
		}
	}
	for _, folder := range p.vacated {
		for folder != "" && children[folder] == 0 && len(p.heads(folder)) == 1 && p.exists(folder) && p.placeOf(folder).below != "" {
			change, parent := p.folderChange(folder, engine.Deleted), object.FolderOf(p.shown(folder, ""))
			if len(p.Files.Under(strings.TrimSuffix(change.Path, "/"))) > 0 || p.allowed(change.Path) != nil {
				break
			}
			_, err := p.revise(change, &object.Deletion{Lineage: object.Lineage{Item: folder, Parents: p.heads(folder)}, Target: object.KindDirectory})
			p.fail(err)
			children[parent]--
			folder = parent
		}
	}
}
