package mapping

import (
	"cmp"
	"path"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

// The folders under the root that are the vault's trees.
const (
	knowledgeTree = "knowledge"
	memoryTree    = "memory"
	skillsTree    = "skills"
)

// maxPathBytes keeps a chain of thousands of folders from filling the memory with their paths.
const maxPathBytes = 8192

// tree says where in the vault the items of a space belong.
type tree struct {
	graph  *object.Graph
	space  object.Space
	places map[object.ItemID]place
	// err is the first failure. The graph has been checked, so it is enough to look once, at the end.
	err error
}

// place is where a folder is. One outside the three trees has no tree of its own: its memories
// go under memory/, and the rest under knowledge/.
type place struct{ tree, below string }

func newTree(graph *object.Graph, space object.Space) tree {
	return tree{graph: graph, space: space, places: map[object.ItemID]place{}}
}

func (t *tree) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *tree) revision(id object.ID) object.Revision {
	revision, err := object.Get[object.Revision](t.graph, id)
	if t.fail(err); err != nil {
		return &object.Deletion{}
	}
	return revision
}

func (t *tree) heads(item object.ItemID) []object.ID { return t.space[item].Heads }

func (t *tree) ancestors(ids ...object.ID) []object.ID {
	ancestors, err := t.graph.Ancestors(ids...)
	t.fail(err)
	return ancestors
}

func (t *tree) merge(sides ...[]object.ID) []object.ID {
	heads, err := t.graph.MergeHeads(sides...)
	t.fail(err)
	return heads
}

func (t *tree) isLive(id object.ID) bool { return t.revision(id).Kind() != object.KindDeletion }

func (t *tree) exists(item object.ItemID) bool { return slices.ContainsFunc(t.heads(item), t.isLive) }

// shown is the revision that stands for an item: the preferred head, another, or what it was before its deletion.
func (t *tree) shown(item object.ItemID, preferred object.ID) object.Revision {
	heads := t.heads(item)
	if slices.Contains(heads, preferred) && t.isLive(preferred) {
		return t.revision(preferred)
	}
	return t.lastLive(heads...)
}

func (t *tree) lastLive(ids ...object.ID) object.Revision {
	if !slices.ContainsFunc(ids, t.isLive) {
		ids = t.ancestors(ids...)
	}
	if i := slices.IndexFunc(ids, t.isLive); i >= 0 {
		return t.revision(ids[i])
	}
	return &object.Deletion{}
}

func (t *tree) placeOf(folder object.ItemID) place {
	at, known := t.places[folder]
	if known {
		return at
	}
	t.places[folder] = place{} // competing heads may form a cycle
	directory, ok := t.shown(folder, "").(*object.Directory)
	if !ok || directory.Parent == nil {
		return place{}
	}
	if at = t.placeOf(*directory.Parent); at == (place{}) && isTree(directory.Name) {
		at.tree = directory.Name
	} else if len(at.below) < maxPathBytes {
		at.below = path.Join(at.below, safeFolderName(directory.Name))
	}
	t.places[folder] = at
	return at
}

func isTree(name string) bool {
	return name == knowledgeTree || name == memoryTree || name == skillsTree
}

// homeOf is the tree for items of a kind that are outside all three.
func homeOf(kind object.Kind) string {
	if kind == object.KindMemory {
		return memoryTree
	}
	return knowledgeTree
}

// folderPath is where a folder keeps its items of one kind.
func (t *tree) folderPath(folder object.ItemID, kind object.Kind) string {
	at := t.placeOf(folder)
	return path.Join(cmp.Or(at.tree, homeOf(kind)), at.below)
}

// pathOf is where a revision of a file belongs, unless that name is taken.
func (t *tree) pathOf(revision object.Revision) string {
	return t.folderPath(object.FolderOf(revision), revision.Kind()) + "/" + fileName(revision)
}

// pathsOf adds the name that is used then. It comes first, as no other item can have it.
func (t *tree) pathsOf(revision object.Revision) []string {
	plain := t.pathOf(revision)
	return []string{uniquePath(plain, revision.Line().Item), plain}
}

// isAt reports whether a revision belongs at a path. An entry has no name, so any will do.
func (t *tree) isAt(revision object.Revision, file string) bool {
	if revision.Kind() == object.KindEntry {
		return path.Dir(file) == t.folderPath(object.FolderOf(revision), object.KindEntry)
	}
	return revision.Kind() != object.KindDeletion && slices.Contains(t.pathsOf(revision), file)
}
