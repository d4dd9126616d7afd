// Package remote makes the HTTP requests of a knowledge-sync client: only over HTTPS or
// to loopback, never through a redirect, and again after a pause when the server asks for one.
package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

const (
	maxAnswerBytes = 16 << 20
	// A full batch needs this long on a line of 300 kbit/s.
	requestTimeout = 5 * time.Minute
	maxFailures    = 4
	firstPause     = 250 * time.Millisecond
	// A server that asks for more patience than this ends the run.
	maxPause  = 2 * time.Minute
	maxPauses = 20
)

// Sleep waits, unless ctx ends first.
type Sleep func(ctx context.Context, d time.Duration) error

// Server is a connection to one server, as one account.
type Server struct {
	base, token string
	client      *http.Client
	sleep       Sleep
}

// ErrAnswer means that an answer breaks the protocol.
var ErrAnswer = errors.New("the server's answer breaks the protocol")

// Broken returns an ErrAnswer with its reason.
func Broken(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrAnswer, fmt.Sprintf(format, args...))
}

func newServer(sleep Sleep) *Server {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 2 * time.Minute
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Server{client: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: refuseRedirect}, sleep: sleep}
}

// Close ends the idle connections.
func (s *Server) Close() { s.client.CloseIdleConnections() }

// Request is one call of a route. ID fills the route's {id}.
type Request struct {
	Route wire.Route
	ID    string
	Query url.Values
	Body  json.RawMessage
}

// Call makes a request that is safe to repeat. A refusal is a *wire.Refusal.
func (s *Server) Call(ctx context.Context, request Request, answer any) error {
	return s.Persist(ctx, func() error { return s.Once(ctx, request, answer) })
}

// Once makes a request a single time.
func (s *Server) Once(ctx context.Context, request Request, answer any) error {
	address := s.base + strings.Replace(request.Route.Path, "{id}", url.PathEscape(request.ID), 1)
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	return s.exchange(ctx, request.Route.Method, address, request.Body, answer)
}

func (s *Server) exchange(ctx context.Context, method, address string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return Unanswered{err}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return Unanswered{err}
	case len(content) > maxAnswerBytes:
		return Broken("it is over %d MiB", maxAnswerBytes>>20)
	case response.StatusCode/100 == 3:
		return Broken("it is a redirect, which is never followed")
	case response.StatusCode != http.StatusOK:
		return refusalOf(response, content)
	}
	if err := json.Unmarshal(content, answer); err != nil {
		return Broken("%v", err)
	}
	return nil
}

func refusalOf(response *http.Response, content []byte) *wire.Refusal {
	refusal := &wire.Refusal{Status: response.StatusCode}
	if _ = json.Unmarshal(content, refusal); refusal.Code == "" { // a proxy's page has no code
		refusal.Code = wire.Code("HTTP " + strconv.Itoa(response.StatusCode))
	}
	refusal.Code, refusal.Detail = wire.Code(shortened(string(refusal.Code))), shortened(refusal.Detail)
	refusal.RetryAfterSeconds = min(max(refusal.RetryAfterSeconds, secondsToWait(response.Header)), 24*60*60)
	if refusal.Code != wire.ConfirmationRequired {
		refusal.Confirmation = nil
	}
	return refusal
}

// shortened makes a server's text one line, within the protocol's bound.
func shortened(text string) string {
	return fmt.Sprintf("%.2000s", strings.Join(strings.Fields(text), " "))
}

// secondsToWait reads Retry-After, which a proxy may write as a date.
func secondsToWait(header http.Header) int {
	until, notDate := http.ParseTime(header.Get("Retry-After"))
	if now, err := http.ParseTime(header.Get("Date")); notDate == nil && err == nil {
		return int(until.Sub(now).Seconds())
	}
	seconds, _ := strconv.Atoi(header.Get("Retry-After"))
	return seconds
}

// Unanswered is a request that may or may not have reached the server.
type Unanswered struct{ error }

func (e Unanswered) Unwrap() error { return e.error }

// Persist repeats attempt, with growing pauses, for as long as its failure may pass by itself.
func (s *Server) Persist(ctx context.Context, attempt func() error) error {
	for failures, pauses := 0, 0; ; {
		err := attempt()
		if err == nil || ctx.Err() != nil || !IsPassing(err) {
			return err
		}
		pause := firstPause << failures
		if asked := RetryAfter(err); asked > 0 {
			pause, pauses = max(pause, asked), pauses+1
		} else {
			failures++
		}
		if failures == maxFailures || pauses > maxPauses || pause > maxPause {
			return err
		}
		if err := s.sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// IsPassing reports whether the same request may succeed later.
func IsPassing(err error) bool {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError
	}
	_, unanswered := errors.AsType[Unanswered](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return unanswered && !untrusted
}

// RetryAfter returns the pause that a refusal asks for.
func RetryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return time.Duration(refusal.RetryAfterSeconds) * time.Second
	}
	return 0
}

// StatusOf returns the HTTP status of a refusal, or zero.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Status
	}
	return 0
}
