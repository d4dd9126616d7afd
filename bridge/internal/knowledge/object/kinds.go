package object

import "encoding/json"

// Kind names the shape of a body.
type Kind string

// The nine kinds. The first five are also the kinds of items.
const (
	KindSource    Kind = "source_revision"
	KindEntry     Kind = "entry_revision"
	KindDirectory Kind = "directory_revision"
	KindMemory    Kind = "memory_revision"
	KindPack      Kind = "pack_manifest"
	KindDeletion  Kind = "deletion"
	KindBytes     Kind = "bytes"
	KindPage      Kind = "inventory_page"
	KindSnapshot  Kind = "snapshot"
)

// Body is a pointer to one of the nine types below.
type Body interface {
	Kind() Kind
	check() error
}

func emptyBody(kind Kind) Body {
	for _, body := range []Body{&Source{}, &Bytes{}, &Memory{}, &Directory{}, &Entry{}, &Pack{}, &Deletion{}, &Page{}, &Snapshot{}} {
		if body.Kind() == kind {
			return body
		}
	}
	return nil
}

// ItemID is the UUID that an item keeps through all its revisions.
type ItemID string

// Lineage places a revision in its item's history.
type Lineage struct {
	Item    ItemID   `json:"item_id"`
	Parents List[ID] `json:"parents"`
}

// Line implements Revision for the bodies that embed a Lineage.
func (l *Lineage) Line() *Lineage { return l }

// Revision is a body that is a version of an item, or its deletion.
type Revision interface {
	Body
	Line() *Lineage
}

// ItemKind returns the kind of the item that a revision belongs to.
func ItemKind(revision Revision) Kind {
	if deletion, ok := revision.(*Deletion); ok {
		return deletion.Target
	}
	return revision.Kind()
}

// FolderOf returns the folder that a revision is in. The root, a pack and a deletion have none.
func FolderOf(revision Revision) ItemID {
	switch r := revision.(type) {
	case *Source:
		return r.Directory
	case *Entry:
		return r.Directory
	case *Memory:
		return r.Directory
	case *Directory:
		if r.Parent != nil {
			return *r.Parent
		}
	}
	return ""
}

// Bytes is a chunk of a source or a quotation, which is never normalised.
type Bytes struct {
	Content []byte `json:"bytes_base64"`
}

// Source is a version of a file that keeps its exact bytes.
type Source struct {
	Lineage
	Directory ItemID   `json:"directory_id"`
	Name      *string  `json:"name"`
	MediaType string   `json:"media_type"`
	RawSHA256 ID       `json:"raw_sha256"`
	Size      int64    `json:"size"`
	Chunks    List[ID] `json:"chunks"`
}

// Entry is a version of a statement with its grounds.
type Entry struct {
	Lineage
	Directory ItemID       `json:"directory_id"`
	Content   Content      `json:"content"`
	Grounds   List[Ground] `json:"grounds"`
}

// Content is what an entry says. Data is a JSON object, and Applicability an object or null.
type Content struct {
	Kind          string          `json:"kind"`
	Statement     string          `json:"statement"`
	Data          json.RawMessage `json:"data"`
	Applicability json.RawMessage `json:"applicability"`
}

// Ground quotes one of three things: a place in a source, another entry, or a server's reference.
type Ground struct {
	Source    ID     `json:"source,omitempty"`
	Parser    string `json:"parser,omitempty"`
	Selector  string `json:"selector,omitempty"`
	Entry     ID     `json:"entry,omitempty"`
	Reference string `json:"reference,omitempty"`
	Quotation ID     `json:"quotation"`
}

// Directory is a version of a folder. The root has no parent and no name.
type Directory struct {
	Lineage
	Parent *ItemID `json:"parent_directory"`
	Name   string  `json:"name"`
}

// MemoryState says whether agents load a memory.
type MemoryState string

// The two states.
const (
	Enabled  MemoryState = "enabled"
	Disabled MemoryState = "disabled"
)

// Memory is a version of a memory document.
type Memory struct {
	Lineage
	Directory ItemID      `json:"directory_id"`
	Title     string      `json:"title"`
	Markdown  string      `json:"markdown"`
	State     MemoryState `json:"state"`
}

// Pack is a version of a pack's manifest.
type Pack struct {
	Lineage
	Manifest Manifest `json:"manifest"`
}

// Deletion ends an item, until a later revision continues it.
type Deletion struct {
	Lineage
	Target Kind `json:"target_kind"`
}

// Page lists some of a snapshot's items.
type Page struct {
	Items List[Row] `json:"items"`
}

// Row is an item with its heads. More than one head is a conflict.
type Row struct {
	Kind  Kind     `json:"kind"`
	Item  ItemID   `json:"item_id"`
	Heads List[ID] `json:"heads"`
}

func (r Row) key() string { return string(r.Kind) + ":" + string(r.Item) }

// Snapshot is one state of a whole account.
type Snapshot struct {
	Parents List[ID] `json:"parents"`
	Pages   List[ID] `json:"pages"`
}

// Kind implements Body.
func (*Bytes) Kind() Kind { return KindBytes }

// Kind implements Body.
func (*Source) Kind() Kind { return KindSource }

// Kind implements Body.
func (*Entry) Kind() Kind { return KindEntry }

// Kind implements Body.
func (*Directory) Kind() Kind { return KindDirectory }

// Kind implements Body.
func (*Memory) Kind() Kind { return KindMemory }

// Kind implements Body.
func (*Pack) Kind() Kind { return KindPack }

// Kind implements Body.
func (*Deletion) Kind() Kind { return KindDeletion }

// Kind implements Body.
func (*Page) Kind() Kind { return KindPage }

// Kind implements Body.
func (*Snapshot) Kind() Kind { return KindSnapshot }
