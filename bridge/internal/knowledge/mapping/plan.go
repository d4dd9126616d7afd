// Package mapping relates a vault's files to knowledge-sync items, in both directions. Given
// the server's items, the files, and the links from the last run, [Make] works out which
// revisions to send and which files to write. It touches neither the network nor a file.
package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/engine"
)

// Link is the revision on which this machine's file and the server last agreed. Only a difference from it is a local change.
type Link struct {
	Item  object.ItemID `json:"item"`
	Path  string        `json:"path"`
	Basis object.ID     `json:"basis"`
	// Version is the file's at that time, or empty if there was no file.
	Version string `json:"version"`
}

// Input is all that a plan depends on.
type Input struct {
	Graph  *object.Graph
	Remote object.Space
	Links  map[object.ItemID]Link
	Files  *engine.Files
	// Only, if set, lists the paths that are bridged.
	Only []string
	// Joining says that there was no last run, so no file is deleted on the strength of its content.
	Joining bool
	// Withheld gives the reason why a path must not be sent. An empty one is not reported.
	Withheld map[string]string
	Order    Order
	// MaxObjectBytes is the largest object that the server takes.
	MaxObjectBytes int

	// Bytes reads a bytes object that Wanted has named.
	Bytes func(object.ID) ([]byte, error)
	// Stage keeps a new object until it is uploaded.
	Stage func(object.Object) error
	// WithInterims shows what git has seen since the last plan, and EachVersionSince is the vault's.
	WithInterims     func(look func([]engine.InterimVersion)) error
	EachVersionSince func(path, version string, visit func(content []byte)) error
}

// Outgoing is a change to send. Its links hold only once the server has committed it.
type Outgoing struct {
	engine.Change
	Objects []object.ID
	Links   []Link
}

// Incoming is a change to write. Its link holds, with the version written, once that is done.
type Incoming struct {
	engine.Change
	Edit engine.FileEdit
	Link Link
}

// Plan is what to do.
type Plan struct {
	// Space is the server's items after the Outgoing.
	Space    object.Space
	Outgoing []Outgoing
	Incoming []Incoming
	// Agreed are links that hold already. Of two for one item, the later counts.
	Agreed    []Link
	Conflicts []Conflict
	Skipped   []engine.Skipped
	// Overflow is how many items the vault would need, if that is over the protocol's cap. No new one is sent then.
	Overflow int
	// Again says that the commit leaves files to write, and Blocked that the writes may make room for more.
	Again, Blocked bool
}

// item is one item on its way through a plan.
type item struct {
	id   object.ItemID
	kind object.Kind
	link Link // zero if this machine has not met the item
	file *engine.File
	// pending says that the link waits for the commit; stuck, that the file has a change that cannot be sent.
	pending, stuck bool
	visited        bool
	path           string // where it belongs once the plan is done
}

type planner struct {
	Input
	Plan
	tree
	items []*item
	byID  map[object.ItemID]*item
	at    map[string]*item // by the path of its file
	// vacated are the folders that this plan takes something out of.
	vacated       []object.ItemID
	renamedFolder bool
	index         folderIndex
	mediaTypes    map[object.ID]string
	linked        map[string]bool          // the paths of the links that have a file
	entryFiles    map[string][]engine.File // by statement
}

// Make works out a plan.
func Make(in Input) (Plan, error) {
	p := newPlanner(in)
	p.catchUp()
	p.pairFiles()
	p.renameFolders()
	p.addNewFiles()
	// An entry cites the revision that its source gets, so it goes last.
	for _, entries := range []bool{false, true} {
		for i := 0; i < len(p.items); i++ { // a change of kind adds one
			if it := p.items[i]; (it.kind == object.KindEntry) == entries {
				p.send(it)
			}
		}
	}
	for i := 0; i < len(p.items); i++ {
		p.send(p.items[i])
	}
	p.sendPacks()
	p.joinEqualHeads()
	p.obey()
	p.deleteVacatedFolders()
	p.receive()
	p.listConflicts()
	slices.SortFunc(p.Skipped, func(a, b engine.Skipped) int { return strings.Compare(a.Path, b.Path) })
	return p.Plan, p.err
}

func newPlanner(in Input) *planner {
	p := &planner{Input: in, byID: map[object.ItemID]*item{}, at: map[string]*item{}}
	p.Space = maps.Clone(in.Remote)
	p.tree = newTree(in.Graph, p.Space)
	for _, row := range in.Remote.Rows() {
		if it := p.itemOf(row); it != nil {
			p.add(it)
		}
	}
	return p
}

// itemOf returns nil unless a row is a file that is bridged.
func (p *planner) itemOf(row object.Row) *item {
	if row.Kind == object.KindDirectory || row.Kind == object.KindPack {
		return nil
	}
	it := &item{id: row.Item, kind: row.Kind, link: p.trustedLink(row)}
	// What has been moved to a bridged path is bridged too.
	if len(p.Only) > 0 && !p.bridges(it.link.Path) {
		if it.link = (Link{}); !p.bridges(p.pathOf(p.shown(row.Item, ""))) {
			return nil
		}
	}
	return it
}

func (p *planner) add(it *item) { p.items, p.byID[it.id] = append(p.items, it), it }

// lostVersion is equal to no file's.
const lostVersion = "lost"

// trustedLink takes a link back from a revision that the server has lost, so that the file is sent again and not written over.
func (p *planner) trustedLink(row object.Row) Link {
	link, linked := p.Links[row.Item]
	isKnown := func(id object.ID) bool {
		known, err := p.Graph.Continues(row.Heads, id)
		p.fail(err)
		return known
	}
	if !linked || isKnown(link.Basis) {
		return link
	}
	earlier, _ := p.Graph.Ancestors(link.Basis) // the cache may have lost them too
	if i := slices.IndexFunc(earlier, isKnown); i >= 0 && link.Version != "" && p.isAt(p.revision(earlier[i]), link.Path) {
		return Link{Item: link.Item, Path: link.Path, Basis: earlier[i], Version: lostVersion}
	}
	return Link{}
}

func (in Input) bridges(path string) bool {
	return len(in.Only) == 0 || slices.ContainsFunc(in.Only, func(only string) bool { return within(path, only) })
}

// Widens reports whether one list of Only bridges something that another did not.
func Widens(before, after []string) bool {
	return len(before) > 0 && (len(after) == 0 || slices.ContainsFunc(after, func(path string) bool { return !Input{Only: before}.bridges(path) }))
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func (p *planner) skip(path, reason string) {
	if reason != "" {
		p.Skipped = append(p.Skipped, engine.Skipped{Path: path, Reason: reason})
	}
}

// Pending lists the bridged paths that differ from their links.
func Pending(files *engine.Files, links map[object.ItemID]Link, only []string) (paths []string) {
	agreed := map[string]string{}
	for _, link := range links {
		agreed[link.Path] = cmp.Or(link.Version, agreed[link.Path])
	}
	for _, file := range files.All() {
		if agreed[file.Path] != file.Version {
			paths = append(paths, file.Path)
		}
		delete(agreed, file.Path)
	}
	for path, version := range agreed {
		if version != "" && files.Hidden(path) == "" {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !Input{Only: only}.bridges(path) })
}

// Wanted lists the bytes objects that a plan may need. Of the Input it uses Graph, Remote, Links and Only.
func Wanted(in Input) (ids []object.ID, err error) {
	p := &planner{Input: in, tree: newTree(in.Graph, in.Remote)}
	for _, row := range in.Remote {
		heads, link := row.Heads, in.Links[row.Item]
		if len(heads) == 1 && heads[0] == link.Basis && link.Version != "" || p.itemOf(row) == nil {
			continue
		}
		for _, head := range heads {
			switch revision := p.revision(head).(type) {
			case *object.Source:
				if revision.Size <= object.MaxSourceBytes {
					ids = append(ids, revision.Chunks...)
				}
			case *object.Entry:
				for _, ground := range revision.Grounds {
					ids = append(ids, ground.Quotation)
				}
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), p.err
}
