package bridge

import (
	"cmp"
	"context"
	"database/sql"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	knowledge "github.com/coffer-sync/coffer/bridge/internal/knowledge/server"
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

// ServerOptions are all optional.
type ServerOptions struct {
	// Listen is a host and a port. Without TLS the host must be loopback.
	Listen string
	// TLSCert and TLSKey name PEM files.
	TLSCert, TLSKey string
	// Rate is the requests that an account may make in a minute. A negative one lifts the limit.
	Rate int
	// CapacityBytes is what an account may store.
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
		s.db, err = sqlite.Open(ctx, s.path("server.db"), accounts.Schema, knowledge.Schema)
	}
	if fault.Is(err, fault.DatabaseDamaged) {
		return nil, fault.From(err).WithHint("restore it from a backup; or move it aside, make new tokens, and connect each client again")
	} else if err != nil {
		return nil, err
	}
	s.accounts = accounts.Store{DB: s.db, Now: opts.Now}
	s.knowledge = knowledge.New(s.db, knowledge.Options{Now: opts.Now, CapacityBytes: opts.CapacityBytes, Limiter: s.limiter, Log: opts.Log})
	return s, nil
}

// Close releases the database. Serve must have returned.
func (s *Server) Close() error { return s.db.Close() }

// Handler answers every protocol, for a caller that does its own listening.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, path := range knowledge.Paths() {
		mux.Handle(path, s.knowledge)
	}
	return mux
}

func (s *Server) path(name string) string { return filepath.Join(s.vault.Dir(), "server", name) }
