package web

import (
	"io"
	"net/http"
	"slices"
	"time"
)

// A transfer may be slow, but one that stands still is ended, as it holds a share of its account's memory or writes.
const (
	stallTime  = 30 * time.Second
	writeBytes = 32 << 10
)

type steadyReader struct {
	body io.Reader
	w    http.ResponseWriter
}

func (r steadyReader) Read(p []byte) (int, error) {
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Now().Add(stallTime)) // without one, the server's own applies
	return r.body.Read(p)
}

type steadyWriter struct{ w http.ResponseWriter }

func (s steadyWriter) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, writeBytes) {
		_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(stallTime))
		n, err := s.w.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
