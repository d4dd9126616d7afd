package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
)

// Protocol is what a protocol's routes have in common.
type Protocol struct {
	Name string
	// Word turns a refusal into the protocol's status and body.
	Word func(Refusal) (status int, body any)
	// Unmetered exempts it from the limit on the rate of requests.
	Unmetered bool
	// Strict refuses any Origin, and a body that is not declared as JSON.
	Strict bool
}

// Route is one path.
type Route struct {
	Protocol
	// Method is empty for a route that takes any.
	Method, Path string
	// Public is set if it needs no token.
	Public  bool
	MaxBody int64
	// LargeAnswer has a POST reserve room for its answer too.
	LargeAnswer bool
	Answer      func(*Call) (any, error)
}

// Gate does for every route what comes before and after its answer.
type Gate struct {
	Accounts accounts.Store
	Limiter  *accounts.Limiter
	Log      *slog.Logger

	budgets sync.Map // a *semaphore.Weighted for each account
}

// Handle adds routes to a mux.
func (g *Gate) Handle(mux *http.ServeMux, routes ...Route) {
	for _, route := range routes {
		mux.HandleFunc(route.Path, func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, route) })
	}
}

func (g *Gate) serve(w http.ResponseWriter, r *http.Request, route Route) {
	c, started, status := &Call{Request: r, gate: g}, g.Accounts.Now(), http.StatusOK
	defer c.release()
	var answer any
	err := c.admit(route)
	if err == nil && route.Method == http.MethodPost {
		err = c.readJSON(w, route)
	}
	if err == nil {
		answer, err = route.Answer(c)
	}
	MarkPrivate(w)
	if err != nil {
		refusal := refusalFor(err, route)
		ExplainStatus(w, refusal.Status, route.Method, refusal.RetryAfter)
		status, answer = route.Word(refusal)
	}
	c.log(route, status, g.Accounts.Now().Sub(started), err)
	WriteJSON(w, status, answer)
}

// admit makes every check that needs no body.
func (c *Call) admit(route Route) (err error) {
	if _, sent := c.Header["Origin"]; sent && route.Strict || FromOtherSite(c.Request) {
		return Refuse(http.StatusForbidden, "", "this route is not for web pages")
	}
	if !route.Public {
		if c.Token, err = c.gate.Accounts.Authenticate(c.Context(), c.Request); err != nil {
			return err
		}
	}
	if !route.Unmetered {
		if wait := c.gate.Limiter.Take(c.Account); wait > 0 {
			return TooMany(wait)
		}
	}
	switch {
	case route.Method != "" && c.Method != route.Method:
		return Refuse(http.StatusMethodNotAllowed, "", "this route takes %s", route.Method)
	case route.Strict && !IsJSON(c.Header):
		return Refuse(http.StatusUnsupportedMediaType, "", "send Content-Type: application/json")
	case route.Method != "" && (c.ContentLength > route.MaxBody || c.ContentLength < 0 && route.MaxBody == 0):
		return ErrTooLarge
	}
	return nil
}

// log leaves out what a refusal says, as that may quote the request.
func (c *Call) log(route Route, status int, took time.Duration, err error) {
	level, facts := slog.LevelInfo, []any{"account", c.Account, "token", c.ID, "route", route.Path, "took", took, "status", status}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		facts = append(facts, "code", refusal.Code)
	} else if status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		level, facts = slog.LevelError, append(facts, "error", err)
	}
	c.gate.Log.Log(c.Context(), level, route.Name, facts...)
}
