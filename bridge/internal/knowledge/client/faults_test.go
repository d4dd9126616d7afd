package client

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/server"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

func watchRefusals(s *site) *atomic.Int64 {
	var refusals atomic.Int64
	s.intercept(func(w http.ResponseWriter, r *http.Request, _ wire.Route, pass http.Handler) {
		passAltered(w, r, pass, func(answer map[string]any) {
			if answer["code"] != nil {
				refusals.Add(1)
			}
		})
	})
	return &refusals
}

// The zero route is the discovery document.
var steps = []wire.Route{{}, wire.GetState, wire.Register, wire.OpenSession, wire.GetInventory, wire.AskDownload, wire.AskMissing, wire.SendUpload, wire.SendCommit, wire.SendAbort}

func TestDropAtEachStepLosesAndRepeatsNothing(t *testing.T) {
	for _, c := range []struct{ arrives, abandoned bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			s := newSite(t)
			a, b := s.pair(files{note: "base"})
			for i, step := range steps {
				b.write("knowledge/b", fmt.Sprint("b", i))
				depth := b.sync(Clean).Depth + 1
				a.put(files{note: fmt.Sprint("a", i), fmt.Sprint("knowledge/new/", i): "new"})
				must(a.Client.db.Exec(`UPDATE bridge_records SET value = json_set(value, '$.registered', json('false')) WHERE name = ?`, connectionRecord))
				ctx, abandon := context.WithCancel(t.Context())
				s.on(step, 1, func(_ http.ResponseWriter, r *http.Request, pass http.Handler) {
					if c.abandoned {
						defer abandon()
					}
					drop(r, pass, c.arrives)
				})
				report, err := a.Sync(ctx, RunOptions{})
				equal(t, step.Path+" was reached", s.asked(step) > 0, true)
				if abandon(); c.abandoned {
					a.put(files{note: fmt.Sprint("a again", i), fmt.Sprint("knowledge/new/", i): "newer"})
					a.sync(Clean)
				} else {
					equal(t, "depth after "+step.Path, a.ends(Clean)(report, err).Depth, depth)
				}
				if !c.abandoned && c.arrives && slices.Contains([]wire.Route{wire.SendUpload, wire.SendCommit, wire.SendAbort}, step) {
					equal(t, "requests and receipts of "+step.Path, []int{s.asked(step), s.asked(wire.GetOperation)}, []int{1, 1})
				}
			}
			carry(a, b)
			equal(t, "sources", len(headsOf[*object.Source](a)), 2+len(steps))
			equal(t, "b's file", a.files()["knowledge/b"], fmt.Sprint("b", len(steps)-1))
			idle(a, b)
		})
	}
}

func TestRepeatedRequestIsIdentical(t *testing.T) {
	s := newSite(t)
	a := s.machine()
	a.write(note, "a")
	commits := make(chan wire.Commit, 10)
	s.on(wire.SendCommit, always, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if commits <- peekAt[wire.Commit](r); len(commits) <= 4 {
			drop(r, pass, false)
		}
		pass.ServeHTTP(w, r)
	})
	mentions(t, a.sync(Failed).Err, "cannot reach")
	equal(t, "pauses", s.pauses, []time.Duration{250 * time.Millisecond, 500 * time.Millisecond, time.Second})
	idle(a)
	equal(t, "commits", len(commits), 5)
	for first := <-commits; len(commits) > 0; {
		equal(t, "the repeat", <-commits, first)
	}
}

func TestCommitThatBreaksTheServerIsNotRepeatedForEver(t *testing.T) {
	s := newSite(t)
	a := s.machine()
	a.write(note, "a")
	var fatal atomic.Value
	s.on(wire.SendCommit, always, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if key := peekAt[wire.Commit](r).OperationID; fatal.CompareAndSwap(nil, key) || fatal.Load() == key {
			http.Error(w, "<html>", http.StatusInternalServerError)
		} else {
			pass.ServeHTTP(w, r)
		}
	})
	mentions(t, a.sync(Failed).Err, "HTTP 500")
	a.sync(Failed)
	equal(t, "snapshots", a.sync(Clean).Snapshots, 1)
}

func TestServerIsGivenThePauseItAsks(t *testing.T) {
	s := newSite(t)
	a := s.machine()
	for i, c := range []struct {
		status  int
		header  string
		refusal wire.Refusal
		want    time.Duration
		state   State
	}{
		{429, "7", wire.Refusal{Code: wire.RateLimited, RetryAfterSeconds: 3}, 7 * time.Second, Clean},
		{429, "", wire.Refusal{Code: wire.RateLimited, RetryAfterSeconds: 9}, 9 * time.Second, Clean},
		{503, "Tue, 01 Jan 2030 00:00:20 GMT", wire.Refusal{Code: wire.Retryable}, 20 * time.Second, Clean},
		{429, "3600", wire.Refusal{Code: wire.RateLimited}, 0, Failed},
	} {
		a.write(note, fmt.Sprint(i))
		s.pauses = []time.Duration{0}
		s.on(wire.SendUpload, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Date", "Tue, 01 Jan 2030 00:00:00 GMT")
			w.Header().Set("Retry-After", c.header)
			reply(w, c.status, c.refusal)
		})
		a.sync(c.state)
		equal(t, "pause", slices.Max(s.pauses), c.want)
	}
	equal(t, "snapshots", a.sync(Clean).Snapshots, 1)
}

func TestExpiredSessionIsReplaced(t *testing.T) {
	s := newSite(t)
	a, b := s.pair(files{note: "base"})
	for _, step := range []wire.Route{wire.GetInventory, wire.AskDownload, wire.SendUpload, wire.SendCommit} {
		b.write("knowledge/b", step.Path)
		b.sync(Clean)
		a.write(note, step.Path)
		s.before(step, func() { s.wait(25 * time.Hour) })
		a.sync(Clean)
		equal(t, "sessions", s.asked(wire.OpenSession), 2)
		carry(a, b)
	}
}

func TestServerRestoredFromABackupGetsEverythingAgain(t *testing.T) {
	s := newSite(t)
	a := s.machine()
	a.put(files{note: "old", "knowledge/kept": "kept"})
	a.sync(Clean)
	restore := s.backUp()
	b := s.machine()
	want := files{note: "new", "knowledge/kept": "kept", "knowledge/f/added": "added"}
	a.put(want)
	carry(a, b)
	restore()
	carry(b, a)
	a.has(want)
	equal(t, "sources", len(headsOf[*object.Source](a)), len(want))
	idle(a, b)
}

func TestSecretsNeverLeave(t *testing.T) {
	s := newSite(t)
	a := s.machine()
	key, password := must(a.vault.ExportKey(a.ctx)), "password = hunter2"+"Xq9z"
	a.put(files{note: "harmless", "knowledge/edited": "harmless"})
	a.sync(Clean)
	a.put(files{
		"knowledge/key": key, "memory/key.md": "it is " + key, "knowledge/edited": password, "memory/m.md": password,
		"knowledge/" + password + "/f": "f", "knowledge/e.entry.md": entry(password), note: "still harmless",
	})
	s.on(wire.SendUpload, always, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		for _, parcel := range peekAt[wire.Upload](r).Objects {
			sent := parcel.Canonical
			if chunk, ok := must(object.Parse(sent)).(*object.Bytes); ok {
				sent = chunk.Content
			}
			if bytes.Contains(sent, []byte("hunter2")) || bytes.Contains(sent, []byte(strings.TrimSpace(key))) {
				t.Errorf("sent %s", sent)
			}
		}
		pass.ServeHTTP(w, r)
	})
	report := a.sync(Clean)
	equal(t, "sent and skipped", []int{len(report.Sent), len(report.Skipped)}, []int{1, 6})
	b := s.machine()
	b.sync(Clean)
	b.has(files{note: "still harmless", "knowledge/edited": "harmless"})
}

func TestRefusedFileIsNamedAndTheRestGoes(t *testing.T) {
	for _, at := range []wire.Route{wire.SendUpload, wire.SendCommit} {
		t.Run(at.Path, func(t *testing.T) {
			s := newSite(t)
			a, b := s.machine(), s.machine()
			want := files{}
			for i := range 6 {
				want[fmt.Sprintf("memory/%d.md", i)] = "fine"
			}
			a.put(want)
			a.put(files{"memory/2 no.md": "forbidden", "memory/5 no.md": "forbidden"})
			var staged atomic.Bool
			s.intercept(func(w http.ResponseWriter, r *http.Request, route wire.Route, pass http.Handler) {
				if route == wire.SendUpload && slices.ContainsFunc(peekAt[wire.Upload](r).Objects, func(p wire.Parcel) bool { return bytes.Contains(p.Canonical, []byte("forbidden")) }) {
					staged.Store(true)
				}
				if route == at && staged.Swap(false) {
					reply(w, 422, wire.Refusal{Code: wire.MemoryCredentials, Detail: "not here"})
				} else {
					pass.ServeHTTP(w, r)
				}
			})
			report := a.sync(Clean)
			equal(t, "skipped", skippedPaths(report), []string{"memory/2 no.md", "memory/5 no.md"})
			mentions(t, report.Skipped, "not here")
			b.sync(Clean)
			b.has(want)
			a.put(files{"memory/2 no.md": "mended", "memory/5 no.md": "mended"})
			carry(a, b)
		})
	}
}

func TestFullAccountAndBadTokenAreExplained(t *testing.T) {
	s := newSite(t, server.Options{CapacityBytes: 5000})
	a := s.machine()
	a.write(note, strings.Repeat("large ", 1000))
	mentions(t, a.sync(Failed).Err.Hint, "--only")
	a.write(note, "small")
	a.sync(Clean)
	mentions(t, a.Connect(a.ctx, Connection{URL: s.web.URL, Token: "wrong", Consent: agree}), "does not accept the token")
	idle(a)
}

func TestUnknownMembersAndCodes(t *testing.T) {
	s := newSite(t)
	s.intercept(func(w http.ResponseWriter, r *http.Request, _ wire.Route, pass http.Handler) {
		passAltered(w, r, pass, func(answer map[string]any) {
			for _, member := range answer {
				if inner, ok := member.(map[string]any); ok {
					inner["later"] = 1
				}
			}
			answer["later"] = []int{1}
		})
	})
	a, b := s.pair(files{note: "a"})
	for _, detail := range []string{"", "The moon is full."} {
		a.write(note, "b"+detail)
		s.on(wire.SendCommit, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			reply(w, 422, wire.Refusal{Code: "MOON", Detail: detail})
		})
		failure := a.sync(Failed).Err
		mentions(t, failure, "refused: MOON")
		mentions(t, failure, detail)
		carry(a, b)
	}
}

func TestRoutesAreFoundWithOrWithoutDiscovery(t *testing.T) {
	for name, c := range map[string]struct {
		status      int
		typed, base string
	}{"none": {404, "/hub/mcp", "/hub" + wire.Base}, "gone": {410, "/", wire.Base}, "another base": {200, "", "/v1/sync"}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.intercept(func(w http.ResponseWriter, r *http.Request, _ wire.Route, pass http.Handler) {
				if rest, ok := strings.CutPrefix(r.URL.Path, c.base); ok {
					r.URL.Path = wire.Base + rest
					pass.ServeHTTP(w, r)
				} else if r.URL.Path != wire.DiscoveryPath || r.Header.Get("Authorization") != "" {
					t.Errorf("asked for %s with %v", r.URL, r.Header)
				} else {
					reply(w, c.status, discovery(s.web.URL, s.web.URL+c.base))
				}
			})
			a := s.unconnected()
			check(a.Connect(a.ctx, Connection{URL: s.web.URL + c.typed, Token: s.token, Consent: agree}))
			a.write(note, "a")
			equal(t, "snapshots", a.sync(Clean).Snapshots, 1)
		})
	}
}

func discovery(issuer, base string) (document wire.Discovery) {
	document.Issuer, document.Sync.Versions = issuer, []wire.Version{{Version: "v2"}, {Version: "v1", BaseURL: base}}
	return document
}

func TestTokenGoesOnlyWhereThePersonSaid(t *testing.T) {
	s := newSite(t)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	defer other.Close()
	a := s.machine()
	for _, route := range []wire.Route{{}, wire.GetState} {
		s.on(route, 1, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		})
		mentions(t, a.sync(Failed).Err, "redirect")
	}
	s.on(wire.Route{}, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		reply(w, 200, discovery(s.web.URL, other.URL))
	})
	mentions(t, a.sync(Failed).Err, "another origin")
	s.on(wire.Route{}, always, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { reply(w, 502, nil) })
	a.sync(Failed)
	equal(t, "requests after a failed discovery", s.asked(wire.GetState), 0)

	// This address is no loopback one, yet would reach the test's own server.
	mentions(t, a.Connect(a.ctx, Connection{URL: strings.Replace(other.URL, "127.0.0.1", "0.0.0.0", 1), Token: s.token}), "plain http")
	mentions(t, CheckURL("http://localhost.invalid"), "plain http")
	mentions(t, CheckURL("https://me:word@host.invalid"), "no password")
}

func TestDamagedCacheIsFetchedAgain(t *testing.T) {
	a, b := newSite(t).pair(files{note: "base"})
	// The first page and the versions of the schema stay whole, so the database still opens.
	const pageBytes = 4096
	content := must(os.ReadFile(a.cachePath()))
	clear(content[2*pageBytes:])
	check(os.WriteFile(a.cachePath(), content, 0o600))
	a.write(note, "edited")
	carry(a, b)
}
