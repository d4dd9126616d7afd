package device

import "github.com/coffer-sync/coffer/internal/sqlite"

// Schema is this package's part of the server's database. Times are Unix milliseconds.
var Schema = sqlite.Schema{Owner: "device", Steps: []string{`
	CREATE TABLE device_vaults (account TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
	CREATE TABLE device_files (
		account TEXT NOT NULL,
		path TEXT NOT NULL,
		stamp TEXT NOT NULL, -- names the version that was hashed, or is empty
		revision TEXT NOT NULL,
		size INTEGER NOT NULL,
		modified_at INTEGER NOT NULL,
		deleted INTEGER NOT NULL,
		PRIMARY KEY (account, path)
	) WITHOUT ROWID;
	CREATE TABLE device_scans (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		account TEXT NOT NULL,
		used_at INTEGER NOT NULL,
		entries INTEGER NOT NULL,
		reasons TEXT NOT NULL, -- separated by spaces
		digest TEXT NOT NULL -- of the trees; empty while files remain to be hashed
	);
	CREATE TABLE device_chunks (scan INTEGER NOT NULL, start INTEGER NOT NULL, entries BLOB NOT NULL, PRIMARY KEY (scan, start));
	CREATE TABLE device_pages (cursor TEXT PRIMARY KEY, scan INTEGER NOT NULL, start INTEGER NOT NULL, answer BLOB);
	CREATE INDEX device_pages_by_scan ON device_pages (scan);
	CREATE TRIGGER device_scan_ends AFTER DELETE ON device_scans BEGIN
		DELETE FROM device_chunks WHERE scan = old.id;
		DELETE FROM device_pages WHERE scan = old.id;
	END`,
}}
