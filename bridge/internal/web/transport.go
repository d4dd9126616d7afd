// Package web is the HTTP plumbing that the server's protocols share: bounded bodies, JSON
// answers, the Origin check, and a Gate that admits, answers and logs a route's requests.
package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
)

// ErrTooLarge means that a request's body is over its route's limit.
var ErrTooLarge = errors.New("the request is too large")

// MarkPrivate keeps an answer out of caches, and from being taken for a page.
func MarkPrivate(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

// Origin is where a request was sent. It believes a proxy that says it ended TLS: a client that claims so misleads only itself.
func Origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// FromOtherSite reports whether a page of another origin made the request.
func FromOtherSite(r *http.Request) bool {
	origin, sent := r.Header["Origin"]
	return sent && !strings.EqualFold(strings.Join(origin, " "), Origin(r))
}

// IsJSON reports whether a body is declared as uncompressed JSON in UTF-8.
func IsJSON(header http.Header) bool {
	mediaType, parameters, err := mime.ParseMediaType(header.Get("Content-Type"))
	charset, encoding := parameters["charset"], strings.Join(header.Values("Content-Encoding"), ",")
	return err == nil && mediaType == "application/json" &&
		(charset == "" || strings.EqualFold(charset, "utf-8")) && (encoding == "" || strings.EqualFold(encoding, "identity"))
}

// ReadBody reads none of a body that is declared to be over the limit, and of any other at most one byte too many.
// It gives up on a body that stands still.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, ErrTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if read, err := content.ReadFrom(io.LimitReader(steadyReader{r.Body, w}, limit+1)); err != nil {
		return nil, err
	} else if read > limit {
		return nil, ErrTooLarge
	}
	return content.Bytes(), nil
}

// Encoded is an answer that is JSON already, in parts that are sent as they are.
type Encoded [][]byte

// WriteJSON sends an answer. It drops errors, as a client that has gone asks again.
func WriteJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), "application/json"))
	if status == http.StatusRequestEntityTooLarge {
		w.Header().Set("Connection", "close") // or net/http waits for more of the body before it answers
	}
	w.WriteHeader(status)
	out := steadyWriter{w}
	if parts, ok := answer.(Encoded); ok {
		for _, part := range parts {
			_, _ = out.Write(part)
		}
		return
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(answer)
}
