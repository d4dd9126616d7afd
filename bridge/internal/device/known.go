package device

import (
	"context"
	"database/sql"
	"time"

	"github.com/coffer-sync/coffer/internal/sqlite"
)

// A device that misses a tombstone learns of the deletion from a complete manifest.
const tombstoneLife = 90 * 24 * time.Hour

// entry is a line of a manifest.
type entry struct {
	Path       string `json:"path"`
	Revision   string `json:"revision"`
	Size       int64  `json:"size"`
	ModifiedAt int64  `json:"modifiedAt"`
	Deleted    bool   `json:"deleted,omitempty"`
}

// known is what devices were last told of a path.
type known struct {
	entry
	// stamp spares an unchanged file from being read again.
	stamp string
}

func (v *visit) recall() (map[string]known, error) {
	rows, err := sqlite.Collect(v.ctx, v.db, func(k *known) []any { return []any{&k.Path, &k.stamp, &k.Revision, &k.Size, &k.ModifiedAt, &k.Deleted} },
		`SELECT path, stamp, revision, size, modified_at, deleted FROM device_files WHERE account = ? AND NOT (deleted AND modified_at < ?)`,
		v.account, v.now().Add(-tombstoneLife).UnixMilli())
	byPath := make(map[string]known, len(rows))
	for _, row := range rows {
		byPath[row.Path] = row
	}
	return byPath, err
}

func (v *visit) remember(news []known) error {
	if len(news) == 0 {
		return nil
	}
	ctx := context.WithoutCancel(v.ctx) // the work is done, even if its client has gone
	return sqlite.InTx(ctx, v.db, func(tx *sql.Tx) error {
		replace, err := tx.PrepareContext(ctx, `REPLACE INTO device_files VALUES (?, ?, ?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer replace.Close()
		buried := false
		for _, k := range news {
			if _, err := replace.ExecContext(ctx, v.account, k.Path, k.stamp, k.Revision, k.Size, k.ModifiedAt, k.Deleted); err != nil {
				return err
			}
			buried = buried || k.Deleted
		}
		if buried {
			_, err = tx.ExecContext(ctx, `DELETE FROM device_files WHERE account = ?1 AND path IN
				(SELECT path FROM device_files WHERE account = ?1 AND deleted ORDER BY modified_at DESC LIMIT -1 OFFSET ?2)`, v.account, v.limits.tombstones)
		}
		return err
	})
}
