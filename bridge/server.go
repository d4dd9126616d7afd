package bridge

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/bridge/internal/device"
	knowledge "github.com/coffer-sync/coffer/bridge/internal/knowledge/server"
	"github.com/coffer-sync/coffer/bridge/internal/notes"
	"github.com/coffer-sync/coffer/bridge/internal/session"
	"github.com/coffer-sync/coffer/bridge/internal/vaults"
	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// What a Server does unless its options say otherwise.
const (
	DefaultListen = "127.0.0.1:7463"
	// DefaultRate lets the first upload of the largest account through without a wait.
	DefaultRate     = 1200
	DefaultCapacity = knowledge.DefaultCapacity
)

// maxConnections to the database each have a cache, so a crowd of requests must share them.
const maxConnections = 8

// ServerOptions are all optional.
type ServerOptions struct {
	// Listen is a host and a port. Without TLS the host must be loopback.
	Listen string
	// TLSCert and TLSKey name PEM files.
	TLSCert, TLSKey string
	// Rate is the requests that an account may make in a minute. A negative one lifts the limit.
	Rate int
	// CapacityBytes is what an account may store through knowledge-sync, and again in its feeds.
	CapacityBytes int64
	// Log gets one line for each request, never with content.
	Log *slog.Logger
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

// Server lets other programs sync with accounts that it keeps in a vault's folder "server".
// Any number of processes may open it to manage tokens and purges, while one serves.
type Server struct {
	opts      ServerOptions
	vault     *engine.Vault
	db        *sql.DB
	accounts  accounts.Store
	limiter   *accounts.Limiter
	knowledge *knowledge.Server
	vaults    *vaults.Set
	gate      *web.Gate
	devices   *device.Server
	sessions  *session.Server
	notes     *notes.Server
}

// OpenServer opens the server's database, or creates it.
func OpenServer(ctx context.Context, vault *engine.Vault, opts ServerOptions) (*Server, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Listen, opts.Log = cmp.Or(opts.Listen, DefaultListen), cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	s := &Server{opts: opts, vault: vault, limiter: accounts.NewLimiter(cmp.Or(opts.Rate, DefaultRate), opts.Now)}
	if _, _, err := s.endpoint(); err != nil {
		return nil, err
	}
	err := os.MkdirAll(s.path(""), 0o700)
	if err == nil {
		s.db, err = sqlite.Open(ctx, s.path("server.db"), accounts.Schema, knowledge.Schema, device.Schema, session.Schema, notes.Schema)
	}
	if fault.Is(err, fault.DatabaseDamaged) {
		return nil, fault.From(err).WithHint("restore it from a backup; or move it aside, make new tokens, and connect each client again")
	} else if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.accounts = accounts.Store{DB: s.db, Now: opts.Now}
	s.knowledge = knowledge.New(s.db, knowledge.Options{Now: opts.Now, CapacityBytes: opts.CapacityBytes, Limiter: s.limiter, Log: opts.Log})
	s.gate = &web.Gate{Accounts: s.accounts, Limiter: s.limiter, Log: opts.Log}
	s.vaults = vaults.New(vault, s.path("accounts"), opts.Now)
	s.devices = device.New(s.db, s.vaults, opts.Now)
	s.sessions = session.New(s.db, cmp.Or(opts.CapacityBytes, DefaultCapacity))
	s.notes = notes.New(s.db, s.vaults, opts.Now, opts.Log)
	return s, nil
}

// Close releases the databases. Serve must have returned.
func (s *Server) Close() error { return errors.Join(s.vaults.Close(), s.db.Close()) }

// Handler answers every protocol, for a caller that does its own listening.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, path := range knowledge.Paths() {
		mux.Handle(path, s.knowledge)
	}
	s.gate.Handle(mux, slices.Concat(s.devices.Routes(), s.sessions.Routes(), s.notes.Routes())...)
	return mux
}

func (s *Server) path(name string) string { return filepath.Join(s.vault.Dir(), "server", name) }
