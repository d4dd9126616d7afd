// Package session answers session sync: one append-only feed of opaque events for each project
// of an account or a team. Feeds live in the server's database, and never reach the trees.
package session

import (
	"database/sql"
	"net/http"
	"slices"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

// Schema is this package's part of the server's database.
var Schema = sqlite.Schema{Owner: "session", Steps: []string{`
	CREATE TABLE session_feeds (
		id INTEGER PRIMARY KEY,
		owner TEXT NOT NULL, -- account:NAME or team:NAME
		project TEXT NOT NULL,
		head INTEGER NOT NULL DEFAULT 0,
		bytes INTEGER NOT NULL DEFAULT 0,
		UNIQUE (owner, project)
	);
	CREATE TABLE session_events (
		feed INTEGER NOT NULL,
		position INTEGER NOT NULL, -- 1, 2, 3 and so on
		session BLOB NOT NULL,
		record BLOB, -- null for a session's metadata
		json BLOB NOT NULL, -- as a pull returns it
		PRIMARY KEY (feed, position),
		UNIQUE (feed, session, record)
	);
	CREATE TABLE session_latest (
		feed INTEGER NOT NULL,
		session BLOB NOT NULL,
		gen REAL NOT NULL,
		updated_at REAL NOT NULL,
		PRIMARY KEY (feed, session)
	) WITHOUT ROWID`,
}}

// Server keeps the feeds.
type Server struct {
	db       *sql.DB
	capacity int64
	// writer queues pushes, which would otherwise each hold a connection and poll SQLite's lock.
	writer  *semaphore.Weighted
	pages   singleflight.Group
	waiters waiters
}

// New serves from a database that has Schema. Each account and team may store capacity bytes.
func New(db *sql.DB, capacity int64) *Server {
	return &Server{db: db, capacity: capacity, writer: semaphore.NewWeighted(1)}
}

// Routes are the protocol's. Their rate is not limited, as every push makes each waiting device ask again.
func (s *Server) Routes() []web.Route {
	protocol := web.Protocol{Name: "session-sync", Unmetered: true, Word: func(r web.Refusal) (int, any) {
		return r.Status, map[string]string{"error": r.Message}
	}}
	return []web.Route{
		{Protocol: protocol, Method: http.MethodGet, Path: "/v1/health", Public: true, Answer: health},
		{Protocol: protocol, Method: http.MethodGet, Path: "/v1/projects", Answer: s.projects},
		{Protocol: protocol, Method: http.MethodPost, Path: "/v1/push", MaxBody: maxPushBytes, Answer: s.push},
		{Protocol: protocol, Method: http.MethodGet, Path: "/v1/pull", Answer: s.pull},
		{Protocol: protocol, Path: "/v1/", Answer: unknownRoute},
		{Protocol: protocol, Path: "/", Public: true, Answer: unknownRoute},
	}
}

func health(*web.Call) (any, error) { return map[string]bool{"ok": true}, nil }

func unknownRoute(*web.Call) (any, error) {
	return nil, web.Refuse(http.StatusNotFound, "", "there is no such route")
}

func (s *Server) projects(c *web.Call) (any, error) {
	query, err := parseQuery(c)
	if err != nil {
		return nil, err
	}
	owner, err := ownerFor(c.Principal, query.Get("team"), query.Has("team"))
	if err != nil {
		return nil, err
	}
	names, err := sqlite.Collect(c.Context(), s.db, func(name *string) []any { return []any{name} },
		`SELECT project FROM session_feeds WHERE owner = ? AND head > 0 ORDER BY project`, owner)
	return map[string][]string{"projects": append([]string{}, names...)}, err
}

type feedName struct{ owner, project string }

// ownerFor refuses even an empty team, rather than fall back to the account's own feeds.
func ownerFor(who accounts.Principal, team string, forTeam bool) (string, error) {
	switch {
	case !forTeam:
		return "account:" + who.Account, nil
	case slices.Contains(who.Teams, team):
		return "team:" + team, nil
	}
	return "", web.Refuse(http.StatusForbidden, "", "this token is not of that team")
}

func feedFor(who accounts.Principal, project, team string, forTeam bool) (feedName, error) {
	owner, err := ownerFor(who, team, forTeam)
	if err == nil && !accounts.IsID(project) {
		err = malformed("project must be 1 to 128 ASCII letters, digits, _ and -")
	}
	return feedName{owner, project}, err
}

func malformed(format string, args ...any) error {
	return web.Refuse(http.StatusBadRequest, "", format, args...)
}
