package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/entryfile"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/leak"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/verify"
	"github.com/coffer-sync/coffer/engine"
)

func sameContent(a, b object.Content) bool {
	return a.Kind == b.Kind && a.Statement == b.Statement && bytes.Equal(a.Data, b.Data) && bytes.Equal(a.Applicability, b.Applicability)
}

func quotationOf(ground entryfile.Ground) object.Object {
	quotation, _ := object.Encode(&object.Bytes{Content: []byte(ground.Quotation)}) // Parse has bounded it
	return quotation
}

// A ground cites a source or an entry, never both.
func citedPath(ground entryfile.Ground) string { return ground.Source + ground.Entry }
func citedID(ground object.Ground) object.ID   { return ground.Source + ground.Entry }

// entriesSaying finds the files that may be an entry, which has no name to go by.
func (p *planner) entriesSaying(statement string) []engine.File {
	if p.entryFiles == nil {
		p.entryFiles = map[string][]engine.File{}
		for _, file := range p.Files.All() {
			if !strings.HasSuffix(file.Path, entryfile.Suffix) {
				continue
			}
			content, _ := p.read(file) // then it does not parse
			if parsed, err := entryfile.Parse(content); err == nil {
				p.entryFiles[parsed.Content.Statement] = append(p.entryFiles[parsed.Content.Statement], file)
			}
		}
	}
	return p.entryFiles[statement]
}

func (p *planner) entryHolds(entry *object.Entry, file entryfile.File) bool {
	return sameContent(entry.Content, file.Content) && slices.EqualFunc(entry.Grounds, file.Grounds, p.sameGround)
}

// sameGround does not mind which revision is cited, nor a path that a move has outdated.
func (p *planner) sameGround(sent object.Ground, written entryfile.Ground) bool {
	if sent.Parser != written.Parser || sent.Selector != object.Normalize(written.Selector) || sent.Reference != written.Reference || sent.Quotation != quotationOf(written).ID {
		return false
	}
	cited := p.at[citedPath(written)]
	return cited == nil || cited.id == p.revision(citedID(sent)).Line().Item
}

func (p *planner) draftEntry(content []byte, before object.Revision) (draft, error) {
	file, err := entryfile.Parse(content)
	if err != nil {
		return draft{}, err
	}
	entry := &object.Entry{Content: file.Content}
	d := draft{revision: entry, folder: &entry.Directory}
	for i, written := range file.Grounds {
		ground, err := p.groundOf(written, before)
		if found, hit := leak.Find([]byte(written.Quotation)); hit { // YAML's escapes may have hidden it in the file
			err = errLeak(found)
		}
		if err != nil {
			return d, fmt.Errorf("ground %d: %w", i+1, err)
		}
		entry.Grounds, d.parts = append(entry.Grounds, ground), append(d.parts, quotationOf(written))
	}
	return d, nil
}

func (p *planner) groundOf(written entryfile.Ground, before object.Revision) (object.Ground, error) {
	ground := object.Ground{Parser: written.Parser, Selector: written.Selector, Reference: written.Reference, Quotation: quotationOf(written).ID}
	if written.Reference != "" {
		return ground, nil
	}
	cited := p.at[citedPath(written)]
	if cited == nil {
		if old, ok := before.(*object.Entry); ok {
			if i := slices.IndexFunc(old.Grounds, func(g object.Ground) bool { return p.sameGround(g, written) }); i >= 0 {
				return old.Grounds[i], nil
			}
		}
		return ground, fmt.Errorf("%s is not among the bridged files", citedPath(written))
	}
	p.send(cited)
	switch cited = p.at[citedPath(written)]; {
	case cited.link.Basis == "" || !p.isLive(cited.link.Basis):
		if reason, withheld := p.Withheld[citedPath(written)]; withheld && reason == "" {
			return ground, errQuiet
		}
		return ground, fmt.Errorf("%s cannot be sent before it", citedPath(written))
	case written.Source != "" && cited.kind == object.KindSource:
		ground.Source = cited.link.Basis
	case written.Entry != "" && cited.kind == object.KindEntry:
		ground.Entry = cited.link.Basis
	default:
		return ground, errNoSource
	}
	return ground, nil
}

var errNoSource = errors.New("a memory is never a ground, and an entry is cited as `entry:`")

// repoint follows a source that was edited or moved, as long as the quotation is still there. A server verifies only against the head.
func (p *planner) repoint(it *item) error {
	if it.file == nil || !slices.Equal(p.heads(it.id), []object.ID{it.link.Basis}) || p.allowed(it.file.Path) != nil {
		return nil
	}
	entry, ok := p.revision(it.link.Basis).(*object.Entry)
	if !ok {
		return nil
	}
	grounds := slices.Clone(entry.Grounds)
	for i, ground := range grounds {
		if citedID(ground) != "" {
			grounds[i] = p.currentGround(it, i, ground)
		}
	}
	if slices.Equal(grounds, entry.Grounds) {
		return nil
	}
	next := p.successor(entry).(*object.Entry)
	next.Grounds = grounds
	return p.publish(it, engine.Change{Path: it.file.Path, Change: engine.Modified}, next)
}

func (p *planner) currentGround(it *item, index int, ground object.Ground) object.Ground {
	cited := p.byID[p.revision(citedID(ground)).Line().Item]
	if cited == nil || cited.file == nil {
		return ground
	}
	p.send(cited)
	head := cited.link.Basis
	if head == citedID(ground) || cited.stuck || cited.file == nil || !slices.Equal(p.heads(cited.id), []object.ID{head}) || p.cites(head, it.id) {
		return ground
	}
	content, _ := p.read(*it.file)
	file, err := entryfile.Parse(content)
	if err != nil || index >= len(file.Grounds) {
		return ground
	}
	quotation := file.Grounds[index].Quotation
	switch target := p.revision(head).(type) {
	case *object.Entry:
		if strings.Contains(target.Content.Statement, quotation) {
			ground.Entry = head
		}
	case *object.Source:
		if content, err := p.read(*cited.file); err == nil && verify.Holds(ground.Parser, ground.Selector, target.MediaType, content, []byte(quotation)) == nil {
			ground.Source = head
		}
	}
	return ground
}

// cites reports whether a revision rests on an item, through any chain. Entries that cite each other would follow each other for ever.
func (p *planner) cites(id object.ID, item object.ItemID) bool {
	seen := map[object.ID]bool{}
	for queue := []object.ID{id}; len(queue) > 0; queue = queue[1:] {
		entry, ok := p.revision(queue[0]).(*object.Entry)
		if !ok {
			continue
		} else if entry.Item == item {
			return true
		}
		for _, ground := range entry.Grounds {
			if ground.Entry != "" && !seen[ground.Entry] {
				seen[ground.Entry], queue = true, append(queue, ground.Entry)
			}
		}
	}
	return false
}

func (p *planner) renderEntry(entry *object.Entry) ([]byte, error) {
	file := entryfile.File{Content: entry.Content}
	for _, ground := range entry.Grounds {
		quotation, err := p.Bytes(ground.Quotation)
		if err != nil {
			return nil, err
		}
		written := entryfile.Ground{Parser: ground.Parser, Selector: ground.Selector, Reference: ground.Reference, Quotation: string(quotation)}
		if ground.Source != "" {
			written.Source = p.localPath(ground.Source)
		} else if ground.Entry != "" {
			written.Entry = p.localPath(ground.Entry)
		}
		file.Grounds = append(file.Grounds, written)
	}
	return entryfile.Render(file)
}

func (p *planner) localPath(id object.ID) string {
	revision := p.revision(id)
	if it := p.byID[revision.Line().Item]; it != nil {
		return it.path
	}
	return p.pathOf(revision)
}
