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

// Order is a person's wish for the item at Path: a memory's state, or else the end of its conflict.
type Order struct {
	Path  string
	State object.MemoryState
	// Head is the start of the id of the head to keep. Theirs keeps the only one that is not this machine's. The default is the file.
	Head   string
	Theirs bool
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

func (p *planner) obey() {
	carryOut := p.resolve
	if p.Order.State != "" {
		carryOut = p.setMemoryState
	}
	if p.Order.Path == "" {
		return
	}
	if err := carryOut(); err != nil {
		p.fail(OrderError{err})
	}
}

// OrderError is an Order that cannot be carried out. Nothing else is wrong.
type OrderError struct{ error }

func (e OrderError) Unwrap() error { return e.error }

// NoConflict is the error for a path that is in none.
func NoConflict(path string) error {
	return fault.New(fault.NotFound, "%s is in no conflict on the bridge", path).WithHint("list them: coffer bridge conflicts")
}

func (p *planner) setMemoryState() error {
	it := p.at[p.Order.Path]
	if err := p.checkOrdered(it); err != nil {
		return err
	}
	if it == nil || it.kind != object.KindMemory || !p.exists(it.id) {
		return fault.New(fault.NotFound, "%s is not a bridged memory", p.Order.Path).WithHint("name a Markdown file under memory/ of at most 24,000 bytes")
	}
	if len(p.heads(it.id)) > 1 {
		return fault.New(fault.Conflict, "%s is in conflict", p.Order.Path).WithHint("settle that first: coffer bridge conflicts")
	}
	memory := p.successor(p.shown(it.id, "")).(*object.Memory)
	if memory.State == p.Order.State {
		return nil
	}
	memory.State = p.Order.State
	_, err := p.revise(engine.Change{Path: p.Order.Path, Change: engine.Modified}, memory)
	return err
}

// checkOrdered refuses an order for a file that cannot be sent as it is.
func (p *planner) checkOrdered(it *item) error {
	reason, withheld := p.Withheld[p.Order.Path]
	if i := slices.IndexFunc(p.Skipped, func(s engine.Skipped) bool { return s.Path == p.Order.Path }); i >= 0 {
		reason = p.Skipped[i].Reason
	} else if !withheld && (it == nil || !it.stuck) {
		return nil
	}
	return fault.New(fault.Failed, "%s cannot be sent: %s", p.Order.Path, cmp.Or(reason, "it is changing")).WithHint("mend that, and run the command again")
}

// resolve settles every conflict at the path: a pack.json may be in two.
func (p *planner) resolve() error {
	rows := slices.DeleteFunc(p.conflicted(), func(row object.Row) bool { return p.whereIs(row) != p.Order.Path })
	// The local edit may have ended the conflict by itself.
	settled := slices.ContainsFunc(p.Remote.Rows(), func(row object.Row) bool { return len(row.Heads) > 1 && p.whereIs(row) == p.Order.Path })
	if len(rows) == 0 && !settled {
		return NoConflict(p.Order.Path)
	}
	var unmatched error
	sent := len(p.Outgoing)
	for _, row := range rows {
		if err := p.checkOrdered(p.byID[row.Item]); err != nil {
			return err
		}
		kept, err := p.chosen(row)
		if unmatched = cmp.Or(unmatched, err); err != nil {
			continue
		}
		next := p.successor(p.revision(kept))
		if err := p.revive(object.FolderOf(next)); err != nil {
			return err
		}
		if _, err := p.revise(engine.Change{Path: p.Order.Path, Change: engine.Modified}, next); err != nil {
			return err
		}
		p.Again = true
	}
	if len(p.Outgoing) > sent {
		return nil
	}
	return unmatched
}

func (p *planner) chosen(row object.Row) (object.ID, error) {
	if p.Order.Head == "" && !p.Order.Theirs {
		return p.basisOf(row), nil
	}
	// This plan may have continued the head that the person saw.
	matches := slices.DeleteFunc(slices.Clone(p.Remote[row.Item].Heads), func(id object.ID) bool {
		own := id == p.basisOf(row) || !slices.Contains(row.Heads, id)
		return !strings.HasPrefix(string(id), strings.ToLower(p.Order.Head)) || p.Order.Theirs && own
	})
	if len(matches) != 1 {
		return "", fault.New(fault.Usage, "that names %d versions of %s", len(matches), p.Order.Path).WithHint("see them with `coffer bridge conflicts`, and choose one with --head ID")
	}
	return matches[0], nil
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
