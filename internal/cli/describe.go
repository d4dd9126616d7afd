package cli

import (
	"fmt"
	"path"
	"strings"

	"github.com/coffer-sync/coffer/engine"
)

// Beyond this many things of one sort, they are counted rather than named.
const maxNamed = 3

// describeChanges puts changes in a person's words: "skill pdf (1 file), 3 notes, 41 notes deleted".
func describeChanges(changes []engine.Change) string {
	var kept, deleted tally
	for _, change := range changes {
		if change.Change == engine.Deleted {
			deleted.add(change.Path)
		} else {
			kept.add(change.Path)
		}
	}
	return strings.Join(append(kept.phrases(""), deleted.phrases(" deleted")...), ", ")
}

type tally struct {
	skills       []string
	skillFiles   map[string]int
	notes, files int
}

func (t *tally) add(name string) {
	switch parts := strings.SplitN(name, "/", 3); {
	case parts[0] == "skills" && len(parts) == 3:
		if t.skillFiles == nil {
			t.skillFiles = map[string]int{}
		}
		if t.skillFiles[parts[1]]++; t.skillFiles[parts[1]] == 1 {
			t.skills = append(t.skills, parts[1])
		}
	case strings.EqualFold(path.Ext(name), ".md"):
		t.notes++
	default:
		t.files++
	}
}

func (t *tally) phrases(suffix string) (phrases []string) {
	if len(t.skills) > maxNamed {
		total := 0
		for _, files := range t.skillFiles {
			total += files
		}
		phrases = append(phrases, fmt.Sprintf("%s (%s%s)", count(len(t.skills), "skill"), count(total, "file"), suffix))
	} else {
		for _, skill := range t.skills {
			phrases = append(phrases, fmt.Sprintf("skill %s (%s%s)", skill, count(t.skillFiles[skill], "file"), suffix))
		}
	}
	if t.notes > 0 {
		phrases = append(phrases, count(t.notes, "note")+suffix)
	}
	if t.files > 0 {
		phrases = append(phrases, count(t.files, "file")+suffix)
	}
	return phrases
}

func (c *call) describeConflict(conflict engine.Conflict, dryRun bool) string {
	whose := func(machine string, here bool) string {
		if here {
			return "yours"
		}
		return machine + "'s"
	}
	winner, loser := whose(conflict.Winner, conflict.WonHere), whose(conflict.Loser, conflict.LostHere)
	verb, what, next := "kept", "", "Get "+loser
	if conflict.LoserDeleted {
		what, next = "a deletion, ", "Delete it after all"
	}
	if dryRun {
		verb = "would keep"
	}
	line := fmt.Sprintf("%s: %s %s (%s) over %s (%s%s).", conflict.Path, verb, winner, c.clock(conflict.WinnerAt), loser, what, c.clock(conflict.LoserAt))
	if dryRun {
		return line
	}
	return fmt.Sprintf("%s %s: coffer sync restore --conflict %s", line, next, conflict.ID)
}
