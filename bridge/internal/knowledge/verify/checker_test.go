package verify

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/internal/testenv"
)

type account struct {
	t      *testing.T
	bodies map[object.ID]object.Body
	space  object.Space
	reads  map[object.ID]int
}

func newAccount(t *testing.T) *account {
	return &account{t, map[object.ID]object.Body{}, object.Space{}, map[object.ID]int{}}
}

// put stores a body, and makes a revision the head of its item.
func (a *account) put(body object.Body) object.ID {
	o, err := object.Encode(body)
	if err != nil {
		a.t.Fatal(err)
	}
	a.bodies[o.ID] = o.Body
	if revision, ok := body.(object.Revision); ok {
		a.space[revision.Line().Item] = object.Row{Heads: []object.ID{o.ID}}
	}
	return o.ID
}

func (a *account) load(id object.ID) (object.Body, error) {
	if body, ok := a.bodies[id]; ok {
		return body, nil
	}
	return nil, object.ErrMissing
}

func (a *account) read(id object.ID) ([]byte, error) {
	a.reads[id]++
	if verbatim, ok := a.bodies[id].(*object.Bytes); ok {
		return verbatim.Content, nil
	}
	return nil, object.ErrMissing
}

func (a *account) checker(conflicted func(object.ItemID) bool) *Checker {
	return NewChecker(object.NewGraph(a.load), a.space, conflicted, a.read)
}

func newItem() object.ItemID { return object.ItemID(uuid.NewString()) }

func (a *account) bytes(text string) object.ID { return a.put(&object.Bytes{Content: []byte(text)}) }

func (a *account) source(item object.ItemID, text string) object.Ground {
	id := a.put(&object.Source{
		Lineage: object.Lineage{Item: item}, Directory: item, MediaType: "text/plain",
		RawSHA256: object.Sum([]byte(text)), Size: int64(len(text)), Chunks: []object.ID{a.bytes(text[:2]), a.bytes(text[2:])},
	})
	return object.Ground{Source: id, Parser: "text@1", Selector: "l/1", Quotation: a.bytes("sky")}
}

func (a *account) entry(grounds ...object.Ground) object.ID {
	return a.put(&object.Entry{Lineage: object.Lineage{Item: newItem()}, Directory: newItem(), Grounds: grounds, Content: object.Content{Kind: "case", Statement: "It is blue.", Data: []byte("{}")}})
}

func (a *account) citing(entry object.ID) object.Ground {
	return object.Ground{Entry: entry, Quotation: a.bytes("blue")}
}

func wantVerdict(t *testing.T, c *Checker, id object.ID, want ...Problem) {
	t.Helper()
	got, err := c.Entry(id)
	if err != nil || got.Verified != (len(want) == 0) || len(got.Problems) != len(want) {
		t.Fatalf("got %v, %v, want %v", got, err, want)
	}
	for i, problem := range got.Problems {
		if problem.Ground != want[i].Ground || problem.Code != want[i].Code || !strings.Contains(problem.Reason, want[i].Reason) {
			t.Errorf("got %v, want %v", problem, want[i])
		}
	}
}

func TestEachGroundIsJudged(t *testing.T) {
	a := newAccount(t)
	edited, forked, clashing, deleted := newItem(), newItem(), newItem(), newItem()
	outdated, good := a.source(edited, "the sky, once"), a.source(edited, "the sky")
	left, right := a.source(forked, "left sky"), a.source(forked, "right sky")
	a.space[forked] = object.Row{Heads: []object.ID{left.Source, right.Source}}
	gone := a.source(deleted, "no sky")
	a.put(&object.Deletion{Lineage: object.Lineage{Item: deleted, Parents: []object.ID{gone.Source}}, Target: object.KindSource})
	unknown, unparsed, lost, misquoted := good, good, good, a.citing(a.entry(good))
	unknown.Parser, unparsed.Parser, lost.Source, misquoted.Quotation = "pdf@1", "json@1", object.Sum(nil), a.bytes("red")
	forkedEntry := a.entry(good)
	a.space[a.bodies[forkedEntry].(*object.Entry).Item] = object.Row{Heads: []object.ID{forkedEntry, a.entry()}}

	c := a.checker(func(item object.ItemID) bool { return item == clashing })
	wantVerdict(t, c, a.entry(good, a.citing(a.entry(good))))
	wantVerdict(t, c, a.entry(), Problem{-1, codeUnresolved, "no grounds"})
	for ground, want := range map[object.Ground]Problem{
		outdated:                       {1, codeUnresolved, "edited"},
		left:                           {1, codeUnresolved, "conflict"},
		a.source(clashing, "a sky"):    {1, codeUnresolved, "conflict"},
		gone:                           {1, codeUnresolved, "deleted"},
		a.source(newItem(), "our sea"): {1, codeUnresolved, "is not in"},
		unparsed:                       {1, codeUnresolved, "not JSON"},
		unknown:                        {1, codeUnavailable, "pdf@1"},
		lost:                           {1, codeUnavailable, "missing"},
		misquoted:                      {1, codeUnresolved, "statement"},
		a.citing(a.entry()):            {1, codeUnresolved, "not verified"},
		a.citing(forkedEntry):          {1, codeUnresolved, "conflict"},
		{Reference: "rec:" + string(good.Source), Quotation: good.Quotation}: {1, codeUnavailable, "server"},
	} {
		wantVerdict(t, c, a.entry(good, ground), want)
	}
	if reads := a.reads[a.bytes("e sky")]; reads != 2 {
		t.Errorf("the source was read %d times, want once for each parser", reads)
	}
}

func TestChainsAreBoundedWhicheverEndIsAskedFirst(t *testing.T) {
	a := newAccount(t)
	chain := []object.ID{a.entry(a.source(newItem(), "the sky"))}
	for i := range maxChain {
		chain = append(chain, a.entry(a.citing(chain[i]), a.citing(chain[i])))
	}
	for _, first := range []object.ID{chain[1], chain[maxChain]} {
		c := a.checker(nil)
		if _, err := c.Entry(first); err != nil {
			t.Fatal(err)
		}
		wantVerdict(t, c, chain[maxChain-1])
		wantVerdict(t, c, chain[maxChain], Problem{0, codeUnresolved, "65"}, Problem{1, codeUnresolved, "65"})
	}
}

func TestAFailedReadIsNoVerdict(t *testing.T) {
	a := newAccount(t)
	id, broken := a.entry(a.source(newItem(), "the sky")), errors.New("disk fault")
	c := NewChecker(object.NewGraph(a.load), a.space, nil, func(object.ID) ([]byte, error) { return nil, broken })
	if _, err := c.Entry(id); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	c.read = a.read
	wantVerdict(t, c, id)
}

func TestTheCacheDropsItsOldestPastItsBudget(t *testing.T) {
	var cache documentCache
	half, loaded := plainText{lines{text: strings.Repeat("a", maxCachedBytes/2)}}, ""
	for _, name := range []string{"a", "b", "a", "c", "b", "a"} {
		if _, err := cache.get(documentKey{parser: name}, func() (document, error) { loaded += name; return half, nil }); err != nil {
			t.Fatal(err)
		}
	}
	if loaded != "abca" {
		t.Errorf("loaded %s", loaded)
	}
}

func TestTheProtocolsOwnEntries(t *testing.T) {
	var vectors struct {
		Objects   map[string]struct{ ID, Canonical string }
		Knowledge struct {
			Code string `json:"wrong_quote_code"`
		}
	}
	content, err := os.ReadFile(testenv.Shared(t, "knowledge-sync/vectors/exchange.json"))
	if err = errors.Join(err, json.Unmarshal(content, &vectors)); err != nil {
		t.Fatal(err)
	}
	a := newAccount(t)
	for _, vector := range vectors.Objects {
		body, err := object.Parse([]byte(vector.Canonical))
		if err != nil {
			t.Fatal(err)
		}
		a.put(body)
	}
	wantVerdict(t, a.checker(nil), object.ID(vectors.Objects["verified-entry"].ID))
	wantVerdict(t, a.checker(nil), object.ID(vectors.Objects["unverified-entry"].ID), Problem{0, vectors.Knowledge.Code, "is not in"})
}
