package server

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

func encode(body object.Body) object.Object { return must(object.Encode(body)) }

func itemOf(o object.Object) object.ItemID { return o.Body.(object.Revision).Line().Item }

// after continues the given revisions, or begins an item.
func after(parents ...object.Object) object.Lineage {
	line := object.Lineage{Item: object.ItemID(uuid.NewString())}
	for _, parent := range parents {
		line.Item, line.Parents = itemOf(parent), append(line.Parents, parent.ID)
	}
	slices.Sort(line.Parents)
	return line
}

var root = encode(&object.Directory{Lineage: after()})

func verbatim(content string) object.Object { return encode(&object.Bytes{Content: []byte(content)}) }

func folder(in object.Object, name string, parents ...object.Object) object.Object {
	return encode(&object.Directory{Lineage: after(parents...), Parent: new(itemOf(in)), Name: name})
}

func memory(in object.Object, text string, parents ...object.Object) object.Object {
	return encode(&object.Memory{Lineage: after(parents...), Directory: itemOf(in), Title: "t", Markdown: text, State: object.Disabled})
}

func enabledMemory(text string) object.Object {
	return encode(&object.Memory{Lineage: after(), Directory: itemOf(root), Title: "t", Markdown: text, State: object.Enabled})
}

func deletion(of object.Object) object.Object {
	return encode(&object.Deletion{Lineage: after(of), Target: of.Body.Kind()})
}

func entry(statement string, grounds ...object.Ground) object.Object {
	content := object.Content{Kind: "case", Statement: statement, Data: []byte("{}")}
	return encode(&object.Entry{Lineage: after(), Directory: itemOf(root), Content: content, Grounds: grounds})
}

// file returns a source and then its chunks.
func file(line object.Lineage, chunks ...string) []object.Object {
	whole := []byte(strings.Join(chunks, ""))
	source := &object.Source{Lineage: line, Directory: itemOf(root), Name: new("a.txt"), MediaType: "text/plain", RawSHA256: object.Sum(whole), Size: int64(len(whole))}
	var objects []object.Object
	for _, chunk := range chunks {
		objects, source.Chunks = append(objects, verbatim(chunk)), append(source.Chunks, verbatim(chunk).ID)
	}
	return append([]object.Object{encode(source)}, objects...)
}

// indexOf returns the pages and then the snapshot whose heads are the revisions among objects.
func indexOf(parent object.ID, objects []object.Object) (index []object.Object) {
	items, snapshot := object.Space{}, &object.Snapshot{}
	for _, o := range objects {
		if revision, ok := o.Body.(object.Revision); ok {
			heads := append(slices.Clone(items[itemOf(o)].Heads), o.ID)
			slices.Sort(heads)
			items[itemOf(o)] = object.Row{Kind: object.ItemKind(revision), Item: itemOf(o), Heads: heads}
		}
	}
	for _, page := range items.Pages() {
		index = append(index, encode(page))
		snapshot.Pages = append(snapshot.Pages, index[len(index)-1].ID)
	}
	if slices.Sort(snapshot.Pages); parent != "" {
		snapshot.Parents = []object.ID{parent}
	}
	return append(index, encode(snapshot))
}
