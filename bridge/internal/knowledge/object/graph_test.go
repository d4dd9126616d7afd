package object_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
)

func emptyGraph() *object.Graph {
	return object.NewGraph(func(object.ID) (object.Body, error) { return nil, object.ErrMissing })
}

func adder(t *testing.T, graph *object.Graph) func(object.Body) object.ID {
	return func(body object.Body) object.ID {
		t.Helper()
		encoded, err := object.Encode(body)
		if err != nil {
			t.Fatal(err)
		}
		graph.Add(encoded)
		return encoded.ID
	}
}

func folder(item, parent object.ItemID, name string, parents ...object.ID) *object.Directory {
	directory := &object.Directory{Lineage: object.Lineage{Item: item, Parents: parents}, Name: name}
	if parent != "" {
		directory.Parent = &parent
	}
	return directory
}

func TestCheckWantsEveryReferencePresentAndTyped(t *testing.T) {
	graph := emptyGraph()
	add := adder(t, graph)
	root := add(folder(rootItem, "", ""))
	page := func(kind object.Kind, item object.ItemID) object.Body {
		return &object.Page{Items: []object.Row{{Kind: kind, Item: item, Heads: []object.ID{root}}}}
	}
	for i, c := range []struct {
		body object.Body
		want error
	}{
		{page(object.KindDirectory, rootItem), nil},
		{page(object.KindDirectory, noteItem), object.ErrInvalid},
		{page(object.KindMemory, rootItem), object.ErrInvalid},
		{folder(noteItem, rootItem, "a", root), object.ErrInvalid},
		{&object.Deletion{Lineage: object.Lineage{Item: rootItem, Parents: []object.ID{root}}, Target: object.KindMemory}, object.ErrInvalid},
		{&object.Source{Lineage: object.Lineage{Item: noteItem}, Directory: rootItem, MediaType: "a/b", RawSHA256: root, Chunks: []object.ID{root}}, object.ErrInvalid},
		{&object.Snapshot{Pages: []object.ID{root}}, object.ErrInvalid},
		{&object.Snapshot{Parents: []object.ID{object.Sum(nil)}}, object.ErrMissing},
	} {
		if _, err := graph.Check(add(c.body)); !errors.Is(err, c.want) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	graph := emptyGraph()
	add := adder(t, graph)
	chain := []object.ID{add(&object.Snapshot{})}
	for range object.MaxDepth {
		chain = append(chain, add(&object.Snapshot{Parents: chain[len(chain)-1:]}))
	}
	graph.Settled = func(id object.ID) (int, bool) { return 4001, id == chain[4000] }
	if _, err := graph.Check(chain[object.MaxDepth]); !errors.Is(err, object.ErrTooLarge) {
		t.Errorf("one level too many: %v", err)
	}
	if depth, err := graph.Check(chain[object.MaxDepth-1]); err != nil || depth != object.MaxDepth || len(graph.Checked()) != object.MaxDepth-4001 {
		t.Errorf("depth %d after walking %d: %v", depth, len(graph.Checked()), err)
	}
	for _, c := range []struct {
		earlier []object.ID
		want    bool
	}{{chain[2:6], true}, {chain[5:6], true}, {chain[4:7], false}} {
		if got, err := graph.Continues(chain[5:6], c.earlier...); err != nil || got != c.want {
			t.Errorf("Continues is %v, %v for %d snapshots", got, err, len(c.earlier))
		}
	}
}

func TestCheckSpaceWantsOneTree(t *testing.T) {
	const otherItem = "33333333-3333-4333-8333-333333333333"
	root, child := folder(rootItem, "", ""), folder(noteItem, rootItem, "a")
	for name, folders := range map[string][]*object.Directory{
		"":               {root, child, folder(otherItem, noteItem, "a")},
		"two roots":      {root, folder(noteItem, "", "")},
		"a named root":   {folder(rootItem, "", "a")},
		"no parent":      {child},
		"a cycle":        {root, folder(noteItem, otherItem, "a"), folder(otherItem, noteItem, "b")},
		"a slash":        {root, folder(noteItem, rootItem, "a/b")},
		"two dots":       {root, folder(noteItem, rootItem, "..")},
		"a head's child": {root, child, folder(noteItem, rootItem, "b", adder(t, emptyGraph())(child))},
	} {
		graph, space := emptyGraph(), object.Space{}
		for _, f := range folders {
			space[f.Item] = object.Row{Kind: object.KindDirectory, Item: f.Item, Heads: append(space[f.Item].Heads, adder(t, graph)(f))}
		}
		if err := graph.CheckSpace(space); errors.Is(err, object.ErrInvalid) != (name != "") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestPagesAreReadBackUpToTheItemLimit(t *testing.T) {
	graph, space := emptyGraph(), object.Space{}
	add := adder(t, graph)
	row := func() object.Row {
		return object.Row{Kind: object.KindMemory, Item: object.ItemID(uuid.NewString()), Heads: []object.ID{object.Sum(nil)}}
	}
	for len(space) < object.MaxItems {
		next := row()
		space[next.Item] = next
	}
	var pages []object.ID
	for _, page := range space.Pages() {
		pages = append(pages, add(page))
	}
	read := func(more ...object.ID) (object.Space, error) {
		return graph.Read(add(&object.Snapshot{Pages: slices.Sorted(slices.Values(append(more, pages...)))}))
	}
	if got, err := read(); err != nil || len(got) != len(space) {
		t.Errorf("%d items, %v", len(got), err)
	}
	if _, err := read(add(&object.Page{Items: []object.Row{row()}})); !errors.Is(err, object.ErrTooLarge) {
		t.Errorf("one item too many: %v", err)
	}
	if _, err := read(add(&object.Page{Items: space.Rows()[:1]})); !errors.Is(err, object.ErrInvalid) {
		t.Errorf("an item in two rows: %v", err)
	}
}
