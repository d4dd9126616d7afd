package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const (
	conflictTrailer = "Coffer-Conflict: "
	replacesTrailer = "Coffer-Replaces: "
)

// Conflict records that one version of a path was chosen over another. It travels
// as a trailer of the commit that chose, so that every machine can restore the loser.
type Conflict struct {
	Path       string    `json:"path"`
	Winner     string    `json:"winner"` // as Commit.Who gives it
	Loser      string    `json:"loser"`
	Blob       string    `json:"blob"` // the loser's content; empty if it was a deletion
	Executable bool      `json:"executable,omitempty"`
	WinnerAt   time.Time `json:"winner_at"`
	LoserAt    time.Time `json:"loser_at"`
	At         time.Time `json:"at"`

	encoded string // as it was read, so that the id survives fields that this build does not know
}

// ParseConflict reads what JSON wrote.
func ParseConflict(line string) (Conflict, bool) {
	c := Conflict{encoded: line}
	err := json.Unmarshal([]byte(line), &c)
	return c, err == nil && c.Path != "" && (c.Blob == "" || plumbing.IsHash(c.Blob))
}

// JSON returns the conflict as one line.
func (c Conflict) JSON() string {
	if c.encoded != "" {
		return c.encoded
	}
	line, _ := json.Marshal(c) // fails only for a year past 9999, and then leaves no record
	return string(line)
}

// ID names the conflict alike on every machine.
func (c Conflict) ID() string {
	sum := sha256.Sum256([]byte(c.JSON()))
	return hex.EncodeToString(sum[:6])
}

// Lost returns the version that lost.
func (c Conflict) Lost() Entry {
	switch {
	case c.Blob == "":
		return Entry{}
	case c.Executable:
		return Entry{Mode: filemode.Executable, ID: plumbing.NewHash(c.Blob)}
	}
	return Entry{Mode: filemode.Regular, ID: plumbing.NewHash(c.Blob)}
}

func (c *Commit) message() string {
	var trailers strings.Builder
	if !c.Replaces.IsZero() {
		trailers.WriteString(replacesTrailer + c.Replaces.String() + "\n")
	}
	for _, conflict := range c.Conflicts {
		trailers.WriteString(conflictTrailer + conflict.JSON() + "\n")
	}
	subject := strings.Join(strings.Fields(c.Subject), " ") + "\n"
	if trailers.Len() == 0 {
		return subject
	}
	return subject + "\n" + trailers.String()
}

// parseMessage passes over trailers that it cannot read: anyone with access can write a commit.
func (c *Commit) parseMessage(message string) {
	subject, body, _ := strings.Cut(message, "\n")
	c.Subject = clip(subject)
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if value, ok := strings.CutPrefix(line, replacesTrailer); ok && plumbing.IsHash(value) {
			c.Replaces = plumbing.NewHash(value)
		} else if value, ok := strings.CutPrefix(line, conflictTrailer); ok {
			if conflict, valid := ParseConflict(strings.Clone(value)); valid {
				c.Conflicts = append(c.Conflicts, conflict)
			}
		}
	}
}
