package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/bridge/internal/web"
)

const maxWritesAtOnce = 2

// call is one request to a route.
type call struct {
	accounts.Token
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	route   wire.Route
	id      string    // of the session or operation in the path
	hash    object.ID // of the request, as a receipt names it
	client  string    // as the session declared it, for the log
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	web.MarkPrivate(w)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.URL.Path == wire.DiscoveryPath || r.URL.Path == confirmPath {
		servePublic(w, r)
		return
	}
	c, started := &call{ctx: r.Context(), writer: w, request: r}, s.now()
	if path, underBase := strings.CutPrefix(r.URL.Path, wire.Base); underBase {
		c.route, c.id, _ = wire.Match(path)
	}
	answer, err := s.serve(c)
	s.audit(c, started, answer, err)
	if err != nil {
		writeRefusal(w, refusalFor(err), c.route.Method)
	} else {
		web.WriteJSON(w, http.StatusOK, answer)
	}
}

// serve makes every check that needs no body.
func (s *Server) serve(c *call) (answer any, err error) {
	if web.FromOtherSite(c.request) {
		return nil, refuseAs(http.StatusForbidden, wire.Unavailable)
	}
	if c.Token, err = s.accounts.Authenticate(c.ctx, c.request); err != nil {
		return nil, err
	}
	if wait := s.opts.Limiter.Take(c.Account); wait > 0 {
		return nil, refuseFor(wait, wire.RateLimited)
	}
	target, known := s.endpoints[c.route]
	if !known {
		return nil, refuse(wire.Unavailable)
	} else if c.request.Method != c.route.Method {
		return nil, refuseAs(http.StatusMethodNotAllowed, wire.ObjectInvalid)
	}
	if target.writes {
		defer s.countWrite(c.Account, -1)
		if s.countWrite(c.Account, 1) > maxWritesAtOnce {
			return nil, refuseFor(1, wire.RateLimited)
		}
	}
	return s.answerPrivately(c, target)
}

func (s *Server) countWrite(account string, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing[account] += change
	return s.writing[account]
}

// answerPrivately withholds the answer if the token was revoked, or the epoch ended, while it was made.
func (s *Server) answerPrivately(c *call, target endpoint) (any, error) {
	before, err := s.prepare(c.ctx, c.Account)
	if err != nil {
		return nil, err
	}
	answer, err := target.answer(s, c)
	if _, err := s.accounts.Authenticate(c.ctx, c.request); err != nil {
		return nil, err
	}
	if _, isModeResult := answer.(wire.ModeResult); err != nil || target.anyEpoch || isModeResult {
		return answer, err
	}
	return answer, s.view(c.ctx, c.Account, func(t *txn) error {
		if t.epoch != before.epoch || t.mode != before.mode {
			return t.refuseWithState(wire.EpochChanged)
		}
		return nil
	})
}
