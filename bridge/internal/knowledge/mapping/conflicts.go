package mapping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

// Conflict is an item with competing heads.
type Conflict struct {
	Path  string `json:"path"`
	Item  string `json:"item_id"`
	Heads []Head `json:"heads"`
}

// Head is one of them.
type Head struct {
	ID string `json:"id"`
	// Path is where this head puts the item. It is empty for a deletion.
	Path string `json:"path"`
	// Local says that this machine's file stands for it.
	Local bool `json:"local"`
}

// successor is a copy of a revision that continues all its item's heads.
func (p *planner) successor(revision object.Revision) object.Revision {
	next := p.clone(revision)
	next.Line().Parents = p.heads(next.Line().Item)
	return next
}

func (p *planner) clone(revision object.Revision) object.Revision {
	made, err := object.Encode(revision)
	if p.fail(err); err != nil {
		return revision
	}
	body, _ := object.Parse(made.Canonical) // it has just been encoded
	return body.(object.Revision)
}

// essence is equal for revisions that differ only in their history.
func (p *planner) essence(revision object.Revision) object.ID {
	if revision.Kind() == object.KindDeletion {
		return ""
	}
	bare := p.clone(revision)
	bare.Line().Parents = nil
	made, _ := object.Encode(bare) // clone has reported any failure
	return made.ID
}

func (p *planner) conflicted() []object.Row {
	return slices.DeleteFunc(p.Space.Rows(), func(row object.Row) bool { return len(row.Heads) == 1 })
}

// joinEqualHeads ends the conflicts in which every side says the same.
func (p *planner) joinEqualHeads() {
	for _, row := range p.conflicted() {
		first := p.revision(row.Heads[0])
		differs := func(id object.ID) bool { return p.essence(p.revision(id)) != p.essence(first) }
		if where := p.whereIs(row); !slices.ContainsFunc(row.Heads, differs) && p.allowed(where) == nil {
			_, _ = p.revise(engine.Change{Path: where, Change: engine.Modified}, p.successor(first)) // if not, it stays a conflict
		}
	}
}

// whereIs returns the path by which a person knows an item.
func (p *planner) whereIs(row object.Row) string {
	if it := p.byID[row.Item]; it != nil {
		if it.file != nil {
			return it.file.Path
		}
		return cmp.Or(it.link.Path, it.path, p.pathOf(p.shown(row.Item, "")))
	}
	return cmp.Or(p.Links[row.Item].Path, p.headPath(p.shown(row.Item, "")))
}

func (p *planner) headPath(revision object.Revision) string {
	switch r := revision.(type) {
	case *object.Deletion:
		return ""
	case *object.Pack:
		return skillsTree + "/" + r.Manifest.ID + "/" + manifestFile
	case *object.Directory:
		if parent := object.FolderOf(r); p.placeOf(parent) != (place{}) || !isTree(r.Name) {
			return p.folderPath(parent, object.KindSource) + "/" + safeFolderName(r.Name)
		}
		return r.Name
	}
	return p.pathOf(revision)
}

// basisOf is the revision that this machine shows of an item.
func (p *planner) basisOf(row object.Row) object.ID {
	if it := p.byID[row.Item]; it != nil && it.link.Basis != "" {
		return it.link.Basis
	}
	return cmp.Or(p.trustedLink(row).Basis, row.Heads[max(slices.IndexFunc(row.Heads, p.isLive), 0)])
}

func (p *planner) listConflicts() {
	for _, row := range p.conflicted() {
		conflict := Conflict{Path: p.whereIs(row), Item: string(row.Item)}
		for _, head := range row.Heads {
			conflict.Heads = append(conflict.Heads, Head{ID: string(head), Path: p.headPath(p.revision(head)), Local: head == p.basisOf(row)})
		}
		if p.bridges(conflict.Path) {
			p.Conflicts = append(p.Conflicts, conflict)
		}
	}
	slices.SortFunc(p.Conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
}

// NoConflict is the error for a path that is in none.
func NoConflict(path string) error {
	return fault.New(fault.NotFound, "%s is in no conflict on the bridge", path).WithHint("list them: coffer bridge conflicts")
}

// Render returns the content of a head, for a person to look at. Of the Input it uses Graph, Remote, Links and Bytes.
func Render(in Input, head object.ID) ([]byte, error) {
	p := newPlanner(in)
	for _, it := range p.items {
		it.path = p.target(it)
	}
	content, err := p.render(p.revision(head))
	return content, cmp.Or(p.err, err)
}
