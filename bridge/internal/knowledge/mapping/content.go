package mapping

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/entryfile"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/leak"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// kindOf is the kind of item that a file makes.
func kindOf(path string, content []byte) object.Kind {
	switch {
	case strings.HasSuffix(path, entryfile.Suffix):
		return object.KindEntry
	case within(path, memoryTree) && strings.HasSuffix(path, memorySuffix) && fitsMemory(content):
		return object.KindMemory
	}
	return object.KindSource
}

func fitsMemory(content []byte) bool {
	if len(content) > object.MaxMemoryBytes || !utf8.Valid(content) {
		return false
	}
	// With two byte order marks, a text has no canonical form.
	text := object.Normalize(string(content))
	return len(text) <= object.MaxMemoryBytes && object.Normalize(text) == text
}

// keepsKind lets what came from another client stay what it is, wherever it landed.
func keepsKind(it *item, moved bool, content []byte) bool {
	switch kind := kindOf(it.file.Path, content); {
	case kind == it.kind:
		return true
	case moved:
		return false
	case it.kind == object.KindMemory:
		return fitsMemory(content)
	default:
		return kind == object.KindEntry
	}
}

func (p *planner) read(file engine.File) ([]byte, error) {
	if file.Size > object.MaxSourceBytes {
		return nil, fmt.Errorf("larger than the %d MiB that a server takes", object.MaxSourceBytes>>20)
	}
	content, _, err := p.Files.Read(file)
	return content, err
}

// holds reports whether a revision has a file's content, as far as the wire can tell.
func (p *planner) holds(revision object.Revision, content []byte) bool {
	switch r := revision.(type) {
	case *object.Source:
		return r.Size == int64(len(content)) && r.RawSHA256 == object.Sum(content)
	case *object.Memory:
		return utf8.Valid(content) && r.Markdown == object.Normalize(string(content))
	case *object.Entry:
		file, err := entryfile.Parse(content)
		return err == nil && p.entryHolds(r, file)
	}
	return false
}

// render makes the file of a revision.
func (p *planner) render(revision object.Revision) ([]byte, error) {
	switch r := revision.(type) {
	case *object.Source:
		return object.Assemble(r, p.Bytes)
	case *object.Memory:
		return []byte(r.Markdown), nil
	case *object.Entry:
		return p.renderEntry(r)
	}
	return nil, nil
}

// draft is a revision without its lineage and folder, and the bytes objects that it needs.
type draft struct {
	revision object.Revision
	folder   *object.ItemID // in the revision
	parts    []object.Object
}

// draftOf makes a file into a revision. One that was there before lends what a file does not say.
func (p *planner) draftOf(it *item, name string, content []byte, before object.Revision) (draft, error) {
	if found, hit := leak.Find(content); hit {
		return draft{}, errLeak(found)
	}
	switch it.kind {
	case object.KindEntry:
		return p.draftEntry(content, before)
	case object.KindMemory:
		memory := &object.Memory{Title: name, Markdown: string(content), State: object.Disabled}
		if old, ok := before.(*object.Memory); ok {
			memory.State = old.State
		}
		return draft{revision: memory, folder: &memory.Directory}, nil
	}
	return p.draftSource(name, content)
}

func errLeak(found leak.Finding) error {
	return fmt.Errorf("line %d seems to hold %s; keep that in `coffer credentials` instead", found.Line, found.Detector)
}

func (p *planner) draftSource(name string, content []byte) (draft, error) {
	source := &object.Source{RawSHA256: object.Sum(content), Size: int64(len(content))}
	if source.MediaType = p.mediaType(source.RawSHA256, content); name != "" {
		source.Name = &name
	}
	d := draft{revision: source, folder: &source.Directory}
	const envelopeBytes = 100
	chunkBytes := min(object.MaxChunkBytes, (p.MaxObjectBytes-envelopeBytes)/4*3)
	if chunkBytes < 1 {
		return d, errTooLarge
	}
	for chunk := range slices.Chunk(content, chunkBytes) {
		part, err := object.Encode(&object.Bytes{Content: chunk})
		if err != nil {
			return d, err
		}
		source.Chunks, d.parts = append(source.Chunks, part.ID), append(d.parts, part)
	}
	return d, nil
}

var errTooLarge = errors.New("larger than the server takes")

// mediaType depends on the bytes alone, because a server may refuse the same bytes under another type.
func (p *planner) mediaType(sum object.ID, content []byte) string {
	if p.mediaTypes == nil {
		p.mediaTypes = map[object.ID]string{}
		for _, row := range p.Remote {
			if source, ok := p.lastLive(row.Heads...).(*object.Source); ok {
				p.mediaTypes[source.RawSHA256] = source.MediaType
			}
		}
	}
	if known := p.mediaTypes[sum]; known != "" {
		return known
	}
	return http.DetectContentType(content)
}
