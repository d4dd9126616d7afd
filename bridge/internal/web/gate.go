package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/coffer-sync/coffer/bridge/internal/accounts"
)

// accountBytes bounds the bodies and pages that one account has in memory. Further requests wait their turn.
const accountBytes = 24 << 20

// largeAnswers is how many of those one account may have on their way.
const largeAnswers = 3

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

// Call is an admitted request.
type Call struct {
	accounts.Principal
	*http.Request
	// JSON is the object that a POST holds.
	JSON Value

	gate     *Gate
	reserved int64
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
		refusal.setHeaders(w.Header(), route)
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
		if c.Principal, err = c.gate.Accounts.Authenticate(c.Context(), c.Request); err != nil {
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

func (c *Call) readJSON(w http.ResponseWriter, route Route) error {
	expected, limit := c.ContentLength, route.MaxBody
	if expected < 0 {
		expected = limit
	}
	if route.LargeAnswer {
		expected = max(expected, accountBytes/largeAnswers)
	}
	if err := c.Reserve(expected); err != nil {
		return err
	}
	body, err := ReadBody(steadyReader{c.Body, w}, c.ContentLength, limit)
	if errors.Is(err, ErrTooLarge) {
		return err
	} else if err != nil {
		return Refuse(http.StatusRequestTimeout, "", "the body did not arrive whole")
	}
	var ok bool
	if c.JSON, ok = parseObject(body); !ok {
		return Refuse(http.StatusBadRequest, "", "the body is not a JSON object in UTF-8")
	}
	return c.Reauthenticate()
}

// Reauthenticate follows any wait, as a token that was revoked meanwhile must neither read nor write.
func (c *Call) Reauthenticate() error {
	_, err := c.gate.Accounts.Authenticate(c.Context(), c.Request)
	return err
}

// Reserve waits until the account may hold so many bytes, which it then does until the answer is sent. A POST has done so already.
func (c *Call) Reserve(bytes int64) error {
	err := c.budget().Acquire(c.Context(), bytes)
	if err == nil {
		c.reserved += bytes
	}
	return err
}

func (c *Call) release() {
	if c.reserved > 0 {
		c.budget().Release(c.reserved)
	}
}

func (c *Call) budget() *semaphore.Weighted {
	budget, _ := c.gate.budgets.LoadOrStore(c.Account, semaphore.NewWeighted(accountBytes))
	return budget.(*semaphore.Weighted)
}

// log leaves out what a refusal says, as that may quote the request.
func (c *Call) log(route Route, status int, took time.Duration, err error) {
	level, facts := slog.LevelInfo, []any{"account", c.Account, "token", c.TokenID, "route", route.Path, "took", took, "status", status}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		facts = append(facts, "code", refusal.Code)
	} else if status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		level, facts = slog.LevelError, append(facts, "error", err)
	}
	c.gate.Log.Log(c.Context(), level, route.Name, facts...)
}

type stoppingKey struct{}

// WithStopping tells the requests under ctx of a channel that closes when the server begins to stop.
func WithStopping(ctx context.Context, stopping <-chan struct{}) context.Context {
	return context.WithValue(ctx, stoppingKey{}, stopping)
}

// Stopping returns that channel, or nil.
func (c *Call) Stopping() <-chan struct{} {
	stopping, _ := c.Context().Value(stoppingKey{}).(<-chan struct{})
	return stopping
}
