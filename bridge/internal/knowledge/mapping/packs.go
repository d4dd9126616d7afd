package mapping

import (
	"path"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

const manifestFile = "pack.json"

// sendPacks keeps a manifest item for each skill with a valid pack.json. The file itself travels
// as a source, so nothing is ever written from a manifest.
func (p *planner) sendPacks() {
	var packs []*item
	for _, row := range p.Remote.Rows() {
		if row.Kind == object.KindPack {
			packs = append(packs, &item{id: row.Item, kind: row.Kind, link: p.trustedLink(row)})
		}
	}
	for _, file := range p.Files.Under(skillsTree) {
		source := p.at[file.Path]
		if path.Base(file.Path) != manifestFile || path.Dir(path.Dir(file.Path)) != skillsTree || source == nil {
			continue
		}
		i := slices.IndexFunc(packs, func(it *item) bool { return it.link.Path == file.Path && it.file == nil })
		if i >= 0 && (source.stuck || packs[i].link.Version == file.Version) {
			packs[i].file = &file
		} else if !source.stuck {
			p.sendPack(packs, i, file)
		}
	}
	for _, it := range packs {
		if p.isGone(it) && p.bridges(it.link.Path) {
			_ = p.sendDeletion(it) // it fails only if the path is withheld, which its source reports
		}
	}
}

func (p *planner) sendPack(packs []*item, linked int, file engine.File) {
	content, _ := p.read(file)
	manifest, err := object.ParseManifest(content)
	if err != nil {
		return // then it is a file like any other
	}
	if linked < 0 {
		linked = slices.IndexFunc(packs, func(it *item) bool {
			pack, ok := p.shown(it.id, "").(*object.Pack)
			_, taken := p.Files.Find(it.link.Path)
			return ok && pack.Manifest.ID == manifest.ID && it.file == nil && !taken
		})
	}
	it := &item{id: newItemID(), kind: object.KindPack}
	if linked >= 0 {
		it = packs[linked]
	} else if len(p.Space) >= object.MaxItems {
		return
	}
	it.file = &file
	pack := &object.Pack{Lineage: object.Lineage{Item: it.id}, Manifest: manifest}
	known := p.since(it)
	if it.link.Basis != "" {
		pack.Parents, known = []object.ID{it.link.Basis}, append(known, it.link.Basis)
	} else if !p.exists(it.id) {
		pack.Parents, known = p.heads(it.id), nil
	}
	if i := slices.IndexFunc(known, func(id object.ID) bool { return p.essence(p.revision(id)) == p.essence(pack) }); i >= 0 {
		p.agree(it, known[i])
		return
	}
	if err = p.allowed(file.Path); err == nil {
		err = p.publish(it, engine.Change{Path: file.Path, Change: changeOf(it.link, file.Path)}, pack)
	}
	if err != nil {
		p.skip(file.Path, err.Error())
	}
}
