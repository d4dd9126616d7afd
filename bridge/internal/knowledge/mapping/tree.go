package mapping

import (
	"cmp"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

// tree reads a space's revisions without an error at each step, and says where in the vault they belong.
type tree struct {
	graph  *object.Graph
	space  object.Space
	places map[object.ItemID]place
	// err is the first failure. The graph has been checked, so it is enough to look once, at the end.
	err error
}

func newTree(graph *object.Graph, space object.Space) tree {
	return tree{graph: graph, space: space, places: map[object.ItemID]place{}}
}

func (t *tree) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *tree) revision(id object.ID) object.Revision {
	revision, err := object.Get[object.Revision](t.graph, id)
	if err != nil {
		t.fail(err)
		return &object.Deletion{}
	}
	return revision
}

func (t *tree) heads(item object.ItemID) []object.ID { return t.space[item].Heads }

func (t *tree) isHead(item object.ItemID, id object.ID) bool {
	return slices.Contains(t.heads(item), id)
}

func (t *tree) isOnlyHead(item object.ItemID, id object.ID) bool {
	return t.isHead(item, id) && !t.inConflict(item)
}

func (t *tree) inConflict(item object.ItemID) bool { return len(t.heads(item)) > 1 }

// withAncestors lists some revisions, and then what they descend from, nearest first.
func (t *tree) withAncestors(ids ...object.ID) []object.ID {
	ancestors, err := t.graph.Ancestors(ids...)
	t.fail(err)
	return slices.Concat(ids, ancestors)
}

// mergeHeads drops the revisions that another descends from.
func (t *tree) mergeHeads(sides ...[]object.ID) []object.ID {
	heads, err := t.graph.MergeHeads(sides...)
	t.fail(err)
	return heads
}

func (t *tree) isLive(id object.ID) bool     { return !t.isDeletion(id) }
func (t *tree) isDeletion(id object.ID) bool { return t.revision(id).Kind() == object.KindDeletion }

func (t *tree) exists(item object.ItemID) bool { return slices.ContainsFunc(t.heads(item), t.isLive) }

// shown is the revision that stands for an item: a live head, or what it was before its deletion.
func (t *tree) shown(item object.ItemID) object.Revision { return t.lastLive(t.heads(item)...) }

func (t *tree) lastLive(ids ...object.ID) object.Revision {
	if !slices.ContainsFunc(ids, t.isLive) {
		ids = t.withAncestors(ids...)
	}
	if i := slices.IndexFunc(ids, t.isLive); i >= 0 {
		return t.revision(ids[i])
	}
	return &object.Deletion{}
}

func (t *tree) parentOf(folder object.ItemID) object.ItemID { return object.FolderOf(t.shown(folder)) }
