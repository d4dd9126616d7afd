// Package merge holds the rules that decide each path when two versions of a vault meet.
package merge

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/workspace"
)

// Side is one of the two versions.
type Side struct {
	Tree workspace.ID
	// Commit holds Tree. It is zero for local changes that are being exported, which count as newer.
	Commit workspace.ID
}

// Rules merges on behalf of one machine.
type Rules struct {
	Repo    *workspace.Repo
	Areas   area.Set
	Machine string
	Now     time.Time
	Choice  Choice
}

// Result is a finished merge, or, with Clashes, one that needs a person.
type Result struct {
	Tree      workspace.ID
	Conflicts []workspace.Conflict
	// Clashes lists the paths at which one side has a file and the other a folder.
	Clashes []string
}

const subjectPrefix = "Merge on "

// Subject is the subject of a commit that holds a Result.
func Subject(machine string) string { return subjectPrefix + machine }

// IsMerge reports whether a commit only combines others. One that follows an export has a single parent.
func IsMerge(c *workspace.Commit) bool {
	return len(c.Parents) > 1 || strings.HasPrefix(c.Subject, subjectPrefix)
}

// merger is one merge under way.
type merger struct {
	Rules
	*workspace.Merge
	ours, theirs Side
	kept         []workspace.ID // more of our history, in a join
	conflicts    []workspace.Conflict
}

func (r Rules) start(base workspace.ID, ours, theirs Side) (*merger, error) {
	m, err := r.Repo.Merge(base, ours.Tree, theirs.Tree)
	return &merger{Rules: r, Merge: m, ours: ours, theirs: theirs}, err
}

// ThreeWay merges two sides that both come from the tree base.
func (r Rules) ThreeWay(ctx context.Context, base workspace.ID, ours, theirs Side) (Result, error) {
	m, err := r.start(base, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	m.followMoves()
	if err := m.mergePairs(base, false); err != nil {
		return Result{}, err
	}
	return m.finish(ctx)
}

// Reverse takes a commit's changes out of the tree present, which wins any conflict. Tombstones are left to WithTombstones.
func (r Rules) Reverse(ctx context.Context, c *workspace.Commit, present workspace.ID) (Result, error) {
	before, err := r.Repo.TreeOf(c.Parents[0])
	if err != nil {
		return Result{}, err
	}
	r.Choice = Choice{Ours: true}
	m, err := r.start(c.Tree, Side{Tree: present}, Side{Tree: before, Commit: c.Parents[0]})
	if err != nil {
		return Result{}, err
	}
	m.followMoves()
	return m.finish(ctx)
}

// Join merges two sides with no common past. Nothing is deleted, and a version gives
// way without a conflict to a side whose history has moved on from it.
func (r Rules) Join(ctx context.Context, ours, theirs Side) (Result, error) {
	m, err := r.start(workspace.ID{}, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	if m.kept, err = r.Repo.Replaced(ours.Commit); err != nil {
		return Result{}, err
	}
	// History from before the database was lost counts only as far as it was imported, and
	// only for files: the documents went with the database, so new ones do not build on them.
	imported, err := r.Repo.Imported()
	if err != nil {
		return Result{}, err
	}
	anyPath := func(string) bool { return true }
	isFile := func(path string) bool {
		_, inDatabase := r.Areas.Owner(path).(area.Documents)
		return !inDatabase
	}
	if err := m.mergePairs(workspace.ID{}, true); err != nil {
		return Result{}, err
	}
	ourVersion := func(f workspace.Fork) workspace.Entry { return f.Ours }
	theirVersion := func(f workspace.Fork) workspace.Entry { return f.Theirs }
	err = cmp.Or(
		m.supersede([]workspace.ID{theirs.Commit}, anyPath, ourVersion, theirVersion),
		m.supersede(append([]workspace.ID{ours.Commit}, m.kept...), anyPath, theirVersion, ourVersion),
		m.supersede([]workspace.ID{imported}, isFile, theirVersion, ourVersion),
	)
	if err != nil {
		return Result{}, err
	}
	return m.finish(ctx)
}

// supersede picks the later version wherever history has held the earlier one.
func (m *merger) supersede(history []workspace.ID, applies func(path string) bool, earlier, later func(workspace.Fork) workspace.Entry) error {
	var open []workspace.Fork
	var sought []workspace.Edit
	for _, fork := range m.Forks {
		if _, fixed := m.Result(fork.Path); !fixed && fork.Disputed() && fork.Path != workspace.ManifestPath && applies(fork.Path) {
			open = append(open, fork)
			sought = append(sought, workspace.Edit{Path: fork.Path, Entry: earlier(fork)})
		}
	}
	held, err := m.Repo.EverHeld(history, sought)
	for _, fork := range open {
		if held[fork.Path] {
			m.Set(fork.Path, later(fork))
		}
	}
	return err
}

func (m *merger) finish(ctx context.Context) (Result, error) {
	if err := m.Resolve(func(fork workspace.Fork) (workspace.Entry, error) { return m.decide(ctx, fork) }); err != nil {
		return Result{}, err
	}
	if clashes, err := m.settleClashes(); err != nil || len(clashes) > 0 {
		return Result{Clashes: clashes}, err
	}
	tree, err := m.Tree()
	return Result{Tree: tree, Conflicts: m.conflicts}, err
}

// decide lets the path's area combine both edits, and otherwise takes the newer whole.
func (m *merger) decide(ctx context.Context, fork workspace.Fork) (workspace.Entry, error) {
	ours, theirs, err := m.claims(fork)
	if err != nil {
		return workspace.Entry{}, err
	}
	oursNewer := m.oursNewer(ours, theirs)
	if owner := m.Areas.Owner(fork.Path); owner != nil {
		wasCombined := func() (bool, error) {
			return m.Repo.WasCombined([]workspace.ID{m.ours.Commit, m.theirs.Commit}, fork.Path, fork.Base)
		}
		if merged, ok, err := owner.Merge(ctx, area.Dispute{Fork: fork, OursNewer: oursNewer, WasCombined: wasCombined}); ok || err != nil {
			return merged, err
		}
	}
	winner, loser := theirs, ours
	if oursNewer {
		winner, loser = ours, theirs
	}
	m.record(fork.Path, winner, loser)
	return winner.Entry, nil
}

func (m *merger) oursNewer(ours, theirs claim) bool {
	return m.ours.Commit.IsZero() || !theirs.at.After(ours.at)
}

// claim is a side's version of a path, with who wrote it and when.
type claim struct {
	workspace.Entry
	by string
	at time.Time
}

func (m *merger) claims(fork workspace.Fork) (ours, theirs claim, err error) {
	if ours, err = m.claim(m.ours, fork.Path, fork.Ours); err == nil {
		theirs, err = m.claim(m.theirs, fork.Path, fork.Theirs)
	}
	return ours, theirs, err
}

func (m *merger) claim(side Side, path string, version workspace.Entry) (claim, error) {
	if side.Commit.IsZero() {
		return claim{version, m.Machine, m.Now}, nil
	}
	writer, err := m.Repo.Writer(side.Commit, path)
	if err != nil {
		return claim{}, err
	}
	return claim{version, writer.Who(), writer.Time}, nil
}

func (m *merger) record(path string, winner, loser claim) {
	conflict := workspace.Conflict{
		Path: path, Winner: winner.by, Loser: loser.by, Executable: loser.Mode == filemode.Executable,
		WinnerAt: stamp(winner.at), LoserAt: stamp(loser.at), At: stamp(m.Now),
	}
	if loser.IsFile() {
		conflict.Blob = loser.ID.String()
	}
	m.conflicts = append(m.conflicts, conflict)
}

// stamp also tames a forged commit time, which JSON could not hold.
func stamp(t time.Time) time.Time {
	const endOfYear9999 = 253402300799
	return time.Unix(min(max(t.Unix(), 0), endOfYear9999), 0).UTC()
}
