package mapping

import (
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/leak"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// publish sends a revision that an item's file stands for.
func (p *planner) publish(it *item, change engine.Change, revision object.Revision, parts ...object.Object) error {
	id, err := p.revise(change, revision, parts...)
	if err == nil {
		it.link, it.pending = it.linkTo(id), true
		last := &p.Outgoing[len(p.Outgoing)-1]
		last.Links = append(last.Links, it.link)
	}
	return err
}

// revise makes a revision a head, beside those that it does not continue.
func (p *planner) revise(change engine.Change, revision object.Revision, parts ...object.Object) (object.ID, error) {
	made, err := p.encode(revision)
	if err != nil {
		return "", err
	}
	outgoing := Outgoing{Change: change}
	for _, o := range append(parts, made) {
		p.fail(p.Stage(o))
		outgoing.Objects = append(outgoing.Objects, o.ID)
	}
	p.Graph.Add(made)
	item := revision.Line().Item
	p.Space[item] = object.Row{Kind: object.ItemKind(revision), Item: item, Heads: p.merge(p.heads(item), []object.ID{made.ID})}
	p.Outgoing = append(p.Outgoing, outgoing)
	return made.ID, nil
}

func (p *planner) encode(revision object.Revision) (object.Object, error) {
	made, err := object.Encode(revision)
	if err != nil {
		return made, err
	}
	if len(made.Canonical) > p.MaxObjectBytes {
		return made, errTooLarge
	}
	if found, hit := leak.InObject(made); hit {
		return made, errLeak(found)
	}
	return made, nil
}
