package device

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

const usualPageEntries = 200

type page struct {
	OK         bool     `json:"ok"`
	Protocol   int      `json:"protocol"`
	VaultID    string   `json:"vaultId"`
	Entries    []entry  `json:"entries"`
	NextCursor string   `json:"nextCursor,omitempty"`
	Complete   bool     `json:"complete"`
	Truncated  bool     `json:"truncated"`
	Reasons    []string `json:"reasons"`
	Limits     limits   `json:"limits"`
}

func parseManifest(cursorField, limitField web.Value) (action, error) {
	cursor, isText := cursorField.Text()
	limit, isNumber := limitField.Number()
	if limitField.IsNull() {
		limit, isNumber = usualPageEntries, true
	}
	if !isNumber || !isText && !cursorField.IsNull() {
		return nil, web.Malformed("limit must be a number, and cursor a nextCursor")
	}
	return func(v *visit) (any, error) { return v.manifest(cursor, int(min(max(limit, 1), maxPageEntries))) }, nil
}

// manifest makes a page once, and then repeats its very bytes.
func (v *visit) manifest(cursor string, limit int) (any, error) {
	at, answer, err := v.resume(cursor)
	if err != nil || answer != nil {
		return web.Encoded{answer}, err
	}
	var fresh, entries []entry
	if at.digest == "" {
		var s survey
		s, err = v.survey()
		at.total, at.reasons, at.digest = len(s.entries), s.reasons, s.digest
		fresh, entries = s.entries, s.entries[:min(limit, len(s.entries))]
	} else if entries, err = v.storedEntries(at, limit); err == nil && at.endsWith(entries) {
		err = v.checkStable(&at)
	}
	if err != nil {
		return nil, err
	}
	p := v.pageOf(at, entries)
	if cursor == "" && p.NextCursor == "" {
		return p, nil // nothing can ask for it again
	}
	if answer, err = json.Marshal(p); err != nil {
		return nil, err
	}
	return web.Encoded{answer}, sqlite.InTx(v.ctx, v.db, func(tx *sql.Tx) error {
		if err := v.saveScan(tx, &at, fresh); err != nil {
			return err
		}
		return v.savePage(tx, at, cursor, answer, p)
	})
}

func (v *visit) pageOf(at position, entries []entry) page {
	reasons := slices.Compact(slices.Sorted(slices.Values(at.reasons)))
	p := page{OK: true, Protocol: 1, VaultID: v.vaultID, Entries: append([]entry{}, entries...), Reasons: append([]string{}, reasons...), Limits: v.limits}
	if at.endsWith(entries) {
		p.Complete, p.Truncated = len(p.Reasons) == 0, len(p.Reasons) > 0
	} else {
		p.NextCursor = rand.Text()
	}
	return p
}

// checkStable looks again before the last page. A device must not take a file that came
// during the paging, perhaps from itself, for one that was deleted.
func (v *visit) checkStable(at *position) error {
	return v.vault.WithFiles(v.ctx, engine.FilesOptions{}, func(view *engine.Files) error {
		if digestOf(carried(view)) != at.digest {
			at.reasons = append(at.reasons, filesChanged)
		}
		return nil
	})
}
