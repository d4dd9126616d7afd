// Package web holds the pages the daemon serves: plain HTML, CSS and ES
// modules, embedded in the binary so that they need no build step and no network.
package web

import (
	"embed"
	"net/http"
)

//go:embed static
var files embed.FS

// Handler serves the pages and their assets. Nothing it serves is secret: the
// pages fetch all their data from the API, with the token.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "static/index.html")
	})
}
