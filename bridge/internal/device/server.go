// Package device answers device sync, which copies the files of an account's three trees byte
// for byte: a paged manifest, reads, and changes that name the revision which they replace.
package device

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/coffer-sync/coffer/bridge/internal/vaults"
	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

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

const (
	maxFileBytes   = 8 << 20
	maxBatchBytes  = 12 << 20
	maxBatchItems  = 16
	maxPageEntries = 500
	// maxRequestBytes is a full batch in base64, with room for paths and for encoders that escape slashes.
	maxRequestBytes = maxBatchBytes/3*4 + 1<<20
)

// Limits are announced in every manifest.
type Limits struct {
	FileBytes   int `json:"maxFileBytes"`
	BatchBytes  int `json:"maxBatchBytes"`
	BatchItems  int `json:"maxBatchItems"`
	PageEntries int `json:"maxPageEntries"`
	// HashBytes bounds what is hashed for one page.
	HashBytes int64 `json:"maxHashBytes"`
	// FolderEntries is the most that a folder of a complete manifest holds.
	FolderEntries int `json:"maxDirectoryEntries"`

	tombstones int
}

// Server keeps what devices were told of each account's files.
type Server struct {
	db     *sql.DB
	vaults *vaults.Set
	now    func() time.Time
	limits Limits
}

// New serves from a database that has Schema.
func New(db *sql.DB, set *vaults.Set, now func() time.Time) *Server {
	return &Server{db, set, now, Limits{
		FileBytes: maxFileBytes, BatchBytes: maxBatchBytes, BatchItems: maxBatchItems, PageEntries: maxPageEntries,
		HashBytes: 256 << 20, FolderEntries: 60_000, tombstones: 10_000,
	}}
}

// Routes holds the protocol's one route.
func (s *Server) Routes() []web.Route {
	protocol := web.Protocol{Name: "device-sync", Word: word}
	return []web.Route{{Protocol: protocol, Method: http.MethodPost, Path: "/api/brain/sync", MaxBody: maxRequestBytes, LargeAnswer: true, Answer: s.answer}}
}

func word(r web.Refusal) (int, any) {
	return r.Status, struct {
		OK    bool   `json:"ok"`
		Code  string `json:"code,omitempty"`
		Error string `json:"error"`
	}{false, r.Code, r.Message}
}

// visit is one request's turn at its account's vault.
type visit struct {
	*Server
	ctx              context.Context
	account, vaultID string
	vault            *vaults.Vault
	// vaultFileBytes is the vault's own limit on a file, which may be below the protocol's.
	vaultFileBytes int64
}

// action is a request that is known to be well formed.
type action func(*visit) (any, error)

func parseAction(name string, fields map[string]web.Value) (action, error) {
	switch name {
	case "manifest":
		return parseManifest(fields["cursor"], fields["limit"])
	case "read":
		return parseRead(fields["files"])
	case "apply":
		return parseApply(fields["changes"])
	}
	return nil, malformed("action must be manifest, read or apply")
}

func (s *Server) answer(c *web.Call) (answer any, err error) {
	fields, _ := c.JSON.Fields("action", "vaultId", "cursor", "limit", "files", "changes")
	name, _ := fields["action"].Text()
	act, err := parseAction(name, fields)
	if err != nil {
		return nil, err
	}
	err = s.vaults.Use(c.Context(), c.Account, func(vault *vaults.Vault) error {
		config, err := vault.Config(c.Context())
		if err != nil {
			return err
		}
		v := &visit{Server: s, ctx: c.Context(), account: c.Account, vault: vault, vaultFileBytes: int64(config.MaxFileMB) << 20}
		if err = v.identify(fields["vaultId"], name != "manifest"); err == nil {
			answer, err = act(v)
		}
		return err
	})
	return answer, err
}

// identify keeps a device from mixing up two servers, or two accounts.
func (v *visit) identify(claimed web.Value, required bool) error {
	err := v.db.QueryRowContext(v.ctx, `SELECT id FROM device_vaults WHERE account = ?`, v.account).Scan(&v.vaultID)
	if errors.Is(err, sql.ErrNoRows) {
		v.vaultID = uuid.NewString()
		_, err = v.db.ExecContext(v.ctx, `INSERT INTO device_vaults VALUES (?, ?)`, v.account, v.vaultID)
	}
	if id, _ := claimed.Text(); id != v.vaultID && (required || !claimed.IsNull()) {
		return cmp.Or[error](err, web.Refuse(http.StatusConflict, "vault-changed", "vaultId is not this vault's; ask for a manifest"))
	}
	return err
}

func malformed(format string, args ...any) error {
	return web.Refuse(http.StatusBadRequest, "", format, args...)
}

func tooLarge(format string, args ...any) error {
	return web.Refuse(http.StatusRequestEntityTooLarge, "", format, args...)
}
