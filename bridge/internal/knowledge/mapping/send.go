package mapping

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// errQuiet leaves a path for a later round, without a word.
var errQuiet = errors.New("")

// send turns what happened to an item's file into a revision, unless the server has that already.
func (p *planner) send(it *item) {
	if it.visited {
		return
	}
	it.visited = true
	var err error
	where := it.link.Path
	if it.file != nil {
		where = it.file.Path // a change of kind takes the file away
		err = p.sendFile(it)
	} else if p.isGone(it) {
		err = p.sendDeletion(it)
	}
	if err == nil && it.kind == object.KindEntry {
		err = p.repoint(it)
	}
	if it.stuck = err != nil; it.stuck && !errors.Is(err, engine.ErrFileChanged) {
		p.skip(where, err.Error())
	}
}

func (p *planner) sendFile(it *item) error {
	file := *it.file
	wasMoved := it.link.Basis == "" || file.Path != it.link.Path && !p.followsFolder(it)
	if !wasMoved && file.Version == it.link.Version {
		p.agree(it, it.link.Basis)
		return nil
	}
	content, err := p.read(file)
	if err != nil {
		return err
	}
	it.kind = cmp.Or(it.kind, kindOf(file.Path, content))
	if equal := p.equalRevision(it, wasMoved, content); equal != "" {
		p.agree(it, equal)
		return nil
	}
	if !keepsKind(it, wasMoved && it.link.Basis != "", content) {
		return p.changeKind(it, content)
	}
	return p.sendContent(it, content)
}

// followsFolder reports whether a file's new path is where its old revision now belongs.
func (p *planner) followsFolder(it *item) bool {
	basis := p.lastLive(it.link.Basis)
	if it.kind == object.KindEntry {
		return p.isAt(basis, it.file.Path) && kindOf(it.file.Path, nil) == it.kind
	}
	return it.file.Path == p.folderPath(object.FolderOf(basis), it.kind)+"/"+path.Base(it.link.Path)
}

// equalRevision finds a revision that the file is: one made since the last run, or its own.
func (p *planner) equalRevision(it *item, wasMoved bool, content []byte) object.ID {
	candidates := p.since(it)
	if it.link.Basis != "" {
		candidates = append(candidates, it.link.Basis)
	}
	// A file that is here although this machine has never had it is not deleted by a first run.
	if p.Joining && !p.exists(it.id) {
		return ""
	}
	for _, id := range candidates {
		if revision := p.revision(id); p.holds(revision, content) && (!wasMoved || p.isAt(revision, it.file.Path)) {
			return id
		}
	}
	return ""
}

// agree links an item's file, or its absence, to a revision that the server has.
func (p *planner) agree(it *item, basis object.ID) {
	link := it.linkTo(basis)
	if link == it.link {
		return
	}
	// A path that is right only by a folder's new name must wait for that.
	if it.pending = p.renamedFolder && it.link.Basis != "" && link.Path != it.link.Path; it.pending {
		p.Outgoing[0].Links = append(p.Outgoing[0].Links, link)
	} else {
		p.Agreed = append(p.Agreed, link)
	}
	it.link = link
}

func (it *item) linkTo(basis object.ID) Link {
	if it.file == nil {
		return Link{Item: it.id, Path: cmp.Or(it.link.Path, it.path), Basis: basis}
	}
	return Link{Item: it.id, Path: it.file.Path, Basis: basis, Version: it.file.Version}
}

// changeKind ends an item, and starts another with its file.
func (p *planner) changeKind(it *item, content []byte) error {
	file := *it.file
	if err := p.allowed(file.Path); err != nil {
		return err
	}
	if len(p.Space) >= object.MaxItems {
		return errFull
	}
	p.addFile(file, kindOf(file.Path, content))
	successor := p.at[file.Path]
	if p.send(successor); successor.stuck {
		return errQuiet // it has given the reason
	}
	if it.file = nil; it.link.Version == "" {
		return nil
	}
	return p.sendDeletion(it)
}

var errFull = errors.New("the account has no room for another item")

func (p *planner) allowed(path string) error {
	if reason, withheld := p.Withheld[path]; withheld {
		return errors.New(reason)
	}
	return nil
}

func (p *planner) sendContent(it *item, content []byte) error {
	file := *it.file
	if err := p.allowed(file.Path); err != nil {
		return err
	}
	parents := p.continued(it, content)
	before := p.lastLive(parents...)
	name := path.Base(file.Path)
	if len(parents) > 0 && (p.isAt(before, file.Path) || name == path.Base(it.link.Path)) {
		name = label(before)
	} else if !travels(name, safeName) {
		return errName
	}
	d, err := p.draftOf(it, name, content, before)
	if err != nil {
		return err
	}
	*d.revision.Line() = object.Lineage{Item: it.id, Parents: parents}
	if err := p.place(it, d, object.FolderOf(before)); err != nil {
		return err
	}
	return p.publish(it, engine.Change{Path: file.Path, Change: changeOf(it.link, file.Path)}, d.revision, d.parts...)
}

// place gives a draft its folder: the old one, unless the file has left it.
func (p *planner) place(it *item, d draft, old object.ItemID) (err error) {
	folder := path.Dir(it.file.Path)
	stays := old != "" && (p.folderPath(old, it.kind) == folder || path.Dir(it.link.Path) == folder)
	if *d.folder = old; !stays {
		*d.folder, p.vacated = p.findFolder(folder, it.kind), append(p.vacated, old)
	}
	if p.exists(*d.folder) {
		return nil
	}
	// Any folder will do to find out whether the revision can be sent, before folders are made for it.
	*d.folder = it.id
	if _, err := p.encode(d.revision); err != nil {
		return err
	}
	if *d.folder = old; stays {
		return p.revive(old)
	}
	*d.folder, err = p.folderFor(folder, it.kind)
	return err
}

var errName = errors.New("its name has a character that the protocol does not carry")

func changeOf(was Link, path string) engine.ChangeKind {
	switch {
	case was.Version == "":
		return engine.Added
	case was.Path != path:
		return engine.Moved
	}
	return engine.Modified
}

// continued returns the revisions that a local change follows: the link's, and those that reached the file another way.
func (p *planner) continued(it *item, content []byte) (parents []object.ID) {
	where := it.link.Path
	if it.link.Basis != "" {
		parents = []object.ID{it.link.Basis}
	}
	if it.file != nil {
		where = it.file.Path
	}
	unseen := slices.DeleteFunc(p.since(it), func(id object.ID) bool {
		revision := p.revision(id)
		return !p.isAt(revision, where) && !p.isAt(revision, it.link.Path)
	})
	if len(unseen) == 0 {
		return parents
	}
	see := func(version []byte) {
		for _, id := range unseen {
			if p.holds(p.revision(id), version) {
				parents = append(parents, id)
			}
		}
	}
	if it.file != nil {
		see(content)
	}
	for _, path := range slices.Compact([]string{cmp.Or(it.link.Path, where), where}) {
		p.fail(p.EachVersionSince(path, it.link.Version, see))
	}
	return p.merge(parents)
}

func (p *planner) sendDeletion(it *item) error {
	if i := slices.IndexFunc(p.since(it), func(id object.ID) bool { return !p.isLive(id) && slices.Contains(p.heads(it.id), id) }); i >= 0 {
		p.agree(it, p.since(it)[i])
		return nil
	}
	if err := p.allowed(it.link.Path); err != nil {
		return err
	}
	p.vacated = append(p.vacated, object.FolderOf(p.lastLive(it.link.Basis)))
	deletion := &object.Deletion{Lineage: object.Lineage{Item: it.id, Parents: p.continued(it, nil)}, Target: it.kind}
	return p.publish(it, engine.Change{Path: it.link.Path, Change: engine.Deleted}, deletion)
}
