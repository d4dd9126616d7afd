package gitcmd

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/lazy"
)

var (
	// ErrRaceLost marks a push that found the branch moved or locked. Fetch, merge and push again.
	ErrRaceLost = errors.New("the remote branch changed during the push")
	// ErrRefused marks a push whose content the host declined. The same commits will be declined again.
	ErrRefused = errors.New("the remote refused the push")
)

var (
	verdictLine = lazy.Regexp(`(?m)^!\t[^\t]*\t\[(rejected|remote rejected)\] \((.*)\)\s*$`)
	raceReason  = lazy.Regexp(`^(?:fetch first|non-fast-forward|failed to update ref|failed to lock|` +
		`cannot lock ref|incorrect old value|reference already exists)`)
	// brokenReason is a rejection that removing a file would not mend.
	brokenReason = lazy.Regexp(`(?i)unpacker error|missing necessary objects|shallow update|` +
		`unable to migrate|refname conflict|internal server error`)
	contentRule = lazy.Regexp(`\bGH0(?:01|13)\b|exceeds maximum allowed size|fsck error`)
	tooLarge    = lazy.Regexp(`HTTP 413|returned error: 413`)
	lockFile    = lazy.Regexp(`Unable to create '(.*\.lock)': File exists`)
)

// rejected explains a push that reached the host and was turned down, and is nil for anything else.
// Only git's verdict tells a race from a refusal, since a hook may print anything.
func (f failure) rejected() *fault.Error {
	var byHost bool
	var reason string
	if verdict := verdictLine().FindStringSubmatch(f.stdout); verdict != nil {
		byHost, reason = verdict[1] == "remote rejected", quote(verdict[2])
	}
	switch {
	case raceReason().MatchString(reason):
		return f.raceLost(reason)
	case f.find(tooLarge) != "":
		return f.refused("it is too large (HTTP 413)")
	case slices.ContainsFunc(f.host, contentRule().MatchString):
		return f.refused(summary(f.host))
	case strings.Contains(reason, "currently checked out"):
		return f.failed("the branch is checked out there").
			WithHint("use a bare repository as the remote; `coffer sync init PATH --create` makes one")
	case byHost && !brokenReason().MatchString(reason):
		return f.refused(cmp.Or(summary(f.host), reason))
	case reason != "":
		return f.failed(cmp.Or(tellingLine(f.host), reason))
	}
	return nil
}

func (f failure) raceLost(reason string) *fault.Error {
	for _, line := range append(slices.Clone(f.host), reason) {
		if lock := lockFile().FindStringSubmatch(line); lock != nil {
			name := quote(strings.ReplaceAll(lock[1], "/./", "/"))
			return f.failed("its branch is locked by "+name).Because(ErrRaceLost).
				WithHint("sync again; if no other push is under way, delete %s on the remote first", name)
		}
	}
	cause := "another machine pushed first"
	if causes := matching(f.host, severity); len(causes) > 0 {
		cause = "its branch could not be updated: " + quote(causes[0])
	}
	return f.failed(cause).Because(ErrRaceLost).WithHint("sync again")
}

func (f failure) refused(words string) *fault.Error {
	return fault.New(fault.GitFailed, "%s refused the push: %s", shorten(f.address), words).Because(ErrRefused).
		WithHint("remove the file that it objects to, or list it in .cofferignore, then sync again")
}
