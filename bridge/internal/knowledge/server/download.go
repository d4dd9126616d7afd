package server

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// emptySnapshot is the inventory of a space without a commit.
var emptySnapshot = sync.OnceValue(func() object.Object {
	empty, _ := object.Encode(&object.Snapshot{}) // it has nothing that could be invalid
	return empty
})

// listedObjects is the part of a query that finds account ?1's objects among the JSON list ?2. The cross join keeps SQLite from scanning the account.
const listedObjects = ` FROM json_each(?2) AS listed CROSS JOIN knowledge_objects AS o ON o.account = ?1 AND o.id = listed.value `

func jsonList[T ~string](values []T) string {
	list, _ := json.Marshal(object.List[T](values)) // strings always encode
	return string(list)
}

func (s *Server) inventory(c *call) (page wire.Inventory, err error) {
	err = s.view(c.ctx, c.Account, func(t *txn) error {
		in, err := t.enter(c, c.query("epoch"))
		if err != nil {
			return err
		}
		after, err := t.position(c)
		if err != nil {
			return err
		}
		if empty := emptySnapshot(); in.snapshot == "" {
			page = wire.Inventory{Snapshot: empty.ID, Objects: []wire.Descriptor{{ID: empty.ID, Kind: object.KindSnapshot, Bytes: len(empty.Canonical)}}}
			return nil
		}
		size := t.opts.Limits.PageItems
		page.Snapshot = in.snapshot
		page.Objects, err = sqlite.Collect(t.ctx, t.tx, func(d *wire.Descriptor) []any { return []any{&d.ID, &d.Kind, &d.Bytes} },
			`SELECT id, kind, length FROM knowledge_objects WHERE account = ? AND id > ? AND generation BETWEEN 1 AND ? ORDER BY id LIMIT ?`,
			t.account, after, in.generation, size+1)
		if len(page.Objects) > size {
			page.Objects, page.Next = page.Objects[:size], t.cursor(c.route, c.id, string(page.Objects[size-1].ID))
		}
		return err
	})
	return page, err
}

func (s *Server) download(c *call, wanted wire.Wanted) (transfer wire.Transfer, err error) {
	if len(wanted.Objects) > s.opts.Limits.BatchObjects {
		return transfer, refuse(wire.BatchLimit)
	}
	err = s.view(c.ctx, c.Account, func(t *txn) error {
		in, err := t.enter(c, wanted.Epoch)
		if err != nil {
			return err
		}
		const visible = listedObjects + `WHERE o.generation BETWEEN 1 AND ?3 OR EXISTS (SELECT 1 FROM knowledge_leases WHERE session = ?4 AND object = o.serial)`
		args := []any{t.account, jsonList(wanted.Objects), in.generation, in.serial}
		var total int
		if err := t.row(`SELECT coalesce(sum(o.length), 0)`+visible, args...).Scan(&total); err != nil {
			return err
		} else if total > t.opts.Limits.BatchBytes {
			return refuse(wire.BatchLimit)
		}
		transfer.Objects, err = sqlite.Collect(t.ctx, t.tx, func(p *wire.Parcel) []any { return []any{&p.ID, &p.Canonical} },
			`SELECT o.id, (SELECT canonical FROM knowledge_contents WHERE serial = o.serial)`+visible, args...)
		return err
	})
	transfer.Missing = without(wanted.Objects, idsOf(transfer.Objects))
	return transfer, err
}

func without(ids, found []object.ID) []object.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool { return slices.Contains(found, id) })
}
