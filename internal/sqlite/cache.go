package sqlite

import (
	"context"
	"database/sql"
	"os"

	"github.com/coffer-sync/coffer/internal/fsutil"
)

// OpenCache is Open for a database whose content can be made again. A power cut may cost it
// its last writes, so it need not wait for the disk after each.
func OpenCache(ctx context.Context, path string, schemas ...Schema) (*sql.DB, error) {
	db, err := Open(ctx, path, schemas...)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // a pragma holds for one connection
	if _, err := db.ExecContext(ctx, `PRAGMA synchronous = NORMAL`); err != nil {
		db.Close()
		return nil, Explain(path, err)
	}
	return db, nil
}

// Remove deletes a database that nobody has open. Its log goes first, or a new database would inherit it.
func Remove(path string) error {
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := fsutil.IgnoreMissing(os.Remove(path + suffix)); err != nil {
			return err
		}
	}
	return nil
}
