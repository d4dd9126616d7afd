package testenv

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
)

// The only login that an HTTPServer accepts.
const (
	HTTPUser     = "alice"
	HTTPPassword = "open-sesame"
)

// HTTPServer serves git's smart protocol on loopback, behind basic authentication.
type HTTPServer struct {
	server   *httptest.Server
	backend  http.Handler
	requests atomic.Int64
	maxBody  atomic.Int64
}

// StartHTTP serves the repositories under root, for reading and writing, until Close.
func StartHTTP(root string) (*HTTPServer, error) {
	git, err := Find("git")
	if err != nil {
		return nil, err
	}
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	s := &HTTPServer{backend: &cgi.Handler{
		Path:   git,
		Args:   []string{"http-backend"},
		Dir:    root,
		Stderr: io.Discard,
		// No HOME, so no global configuration; REMOTE_USER permits pushes.
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=" + HTTPUser},
	}}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s, nil
}

// URL returns the address of the repository at name, a slash path under the root.
func (s *HTTPServer) URL(name string) string { return s.server.URL + "/" + name }

// Requests returns how many requests have arrived, refused ones included.
func (s *HTTPServer) Requests() int { return int(s.requests.Load()) }

// LimitBody makes the server answer 413 to any larger request. Zero lifts the limit.
func (s *HTTPServer) LimitBody(size int64) { s.maxBody.Store(size) }

// Close stops the server. It may be called more than once.
func (s *HTTPServer) Close() { s.server.Close() }

// CredentialHelper returns a value for git's credential.helper that answers with HTTPUser and password.
func CredentialHelper(password string) string {
	return fmt.Sprintf("!f() { echo username=%s; echo password=%s; }; f", HTTPUser, shellQuote(password))
}

func (s *HTTPServer) serve(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if user, password, _ := r.BasicAuth(); user != HTTPUser || password != HTTPPassword {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "wrong login", http.StatusUnauthorized)
		return
	}
	// CGI needs a length, and git sends a large push in chunks without one.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	size := int64(len(body))
	if limit := s.maxBody.Load(); limit > 0 && size > limit {
		http.Error(w, "too large", http.StatusRequestEntityTooLarge)
		return
	}
	sized := r.Clone(r.Context())
	sized.Body, sized.ContentLength, sized.TransferEncoding = io.NopCloser(bytes.NewReader(body)), size, nil
	s.backend.ServeHTTP(w, sized)
}
