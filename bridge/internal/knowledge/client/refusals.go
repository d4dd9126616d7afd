package client

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
)

func isUnauthorized(err error) bool { return remote.StatusOf(err) == http.StatusUnauthorized }

// withhold names the files of the objects that an upload has refused, so that the next round goes without them.
func (r *round) withhold(refused map[object.ID]error, err error) error {
	if err != nil {
		return err
	}
	before := len(r.conn.Refused)
	for _, outgoing := range r.plan.Outgoing {
		if i := slices.IndexFunc(outgoing.Objects, func(id object.ID) bool { return refused[id] != nil }); i >= 0 {
			r.refuse(outgoing.Path, refused[outgoing.Objects[i]])
		}
	}
	if len(r.conn.Refused) == before {
		return slices.Collect(maps.Values(refused))[0] // a page or the snapshot, or something that cannot be left out
	}
	return nil
}

func (r *round) refuse(path string, cause error) {
	r.conn.Refused[path], r.again = refusal{Version: r.versions[path], Reason: "the server refused it: " + cause.Error()}, true
}

// narrowDown answers a commit that was refused for one of its changes, by trying half of them.
func (r *round) narrowDown(cause error) error {
	var paths []string
	for _, outgoing := range r.plan.Outgoing {
		if !strings.HasSuffix(outgoing.Path, "/") && !slices.Contains(paths[max(len(paths)-1, 0):], outgoing.Path) {
			paths = append(paths, outgoing.Path)
		}
	}
	switch r.commitErr = cause; len(paths) {
	case 0:
		return cause
	case 1:
		r.refuse(paths[0], cause)
		r.suspects = nil
	default:
		r.suspects, r.again = append(r.suspects, paths[len(paths)/2:]), true
	}
	return nil
}

// suspects are groups of changes that are put off, the last one the least long.
type suspects [][]string

// deferred returns the paths with an empty reason, which the plan does not report.
func (s suspects) deferred() map[string]string {
	paths := map[string]string{}
	for _, path := range slices.Concat(s...) {
		paths[path] = ""
	}
	return paths
}

// acquit lets the next group go, and reports whether there was one.
func (s *suspects) acquit() bool {
	if len(*s) == 0 {
		return false
	}
	*s = (*s)[:len(*s)-1]
	return true
}
