package notes

import "github.com/coffer-sync/coffer/internal/sqlite"

// Schema is this package's part of the server's database. A scope is "user" or "projects/ID".
var Schema = sqlite.Schema{Owner: "notes", Steps: []string{`
	CREATE TABLE note_scopes (account TEXT NOT NULL, scope TEXT NOT NULL, etag TEXT NOT NULL, PRIMARY KEY (account, scope)) WITHOUT ROWID;
	CREATE TABLE note_entries (
		account TEXT NOT NULL,
		scope TEXT NOT NULL,
		id TEXT NOT NULL,
		hash TEXT NOT NULL, -- empty unless the note is live
		deleted_at INTEGER NOT NULL, -- Unix milliseconds; 0 unless it is a tombstone
		version TEXT NOT NULL, -- of the file that holds the note
		refused TEXT NOT NULL, -- of a file in its place that cannot be a note
		note BLOB, -- as JSON
		PRIMARY KEY (account, scope, id)
	);
	CREATE TABLE note_intents (
		account TEXT NOT NULL,
		scope TEXT NOT NULL,
		id TEXT NOT NULL,
		base TEXT NOT NULL, -- the version that may be replaced
		content BLOB, -- null removes the file
		PRIMARY KEY (account, scope, id)
	)`,
	// The room in a snapshot that the refused file needs, if that is all it lacks.
	`ALTER TABLE note_entries ADD COLUMN awaited_bytes INTEGER NOT NULL DEFAULT 0`,
}}
