package workspace

import (
	"container/heap"
	"slices"
)

// Colours mark which side of a comparison reaches a commit.
type colour uint8

const (
	fromLeft colour = 1 << iota
	fromRight
	belowCommon
	fromBoth = fromLeft | fromRight
)

// paint walks down from both sides, newest first, until all that is left lies below a
// common ancestor. A wrong clock makes the walk longer, but hides no common ancestor.
func (r *Repo) paint(left, right ID) (map[ID]colour, error) {
	colours := map[ID]colour{}
	var queue newestFirst
	add := func(id ID, c colour) error {
		if id.IsZero() || colours[id]&c == c {
			return nil
		}
		commit, err := r.ReadCommit(id)
		if err == nil {
			colours[id] |= c
			heap.Push(&queue, commit)
		}
		return err
	}
	if err := add(left, fromLeft); err != nil {
		return nil, err
	}
	if err := add(right, fromRight); err != nil {
		return nil, err
	}
	for slices.ContainsFunc(queue.commits, func(c queued) bool { return colours[c.ID]&belowCommon == 0 }) {
		commit := heap.Pop(&queue).(*Commit)
		inherited := colours[commit.ID]
		if inherited == fromBoth {
			inherited |= belowCommon
		}
		for _, parent := range commit.Parents {
			if err := add(parent, inherited); err != nil {
				return nil, err
			}
		}
	}
	return colours, nil
}

// Descends reports whether commit is ancestor or has it in its history.
func (r *Repo) Descends(commit, ancestor ID) (bool, error) {
	if commit == ancestor || ancestor.IsZero() {
		return true, nil
	}
	colours, err := r.paint(commit, ancestor)
	return colours[ancestor]&fromLeft != 0, err
}

// MergeBase returns the newest of the nearest common ancestors, or the zero ID if there is none.
func (r *Repo) MergeBase(a, b ID) (ID, error) {
	common, err := r.painted(a, b, fromBoth)
	if err != nil {
		return ID{}, err
	}
	// Under a wrong clock, an ancestor of the true base can be among them and look newer.
	for _, candidate := range common {
		nearest := true
		for _, other := range common {
			if other != candidate && nearest {
				below, err := r.Descends(other.ID, candidate.ID)
				if err != nil {
					return ID{}, err
				}
				nearest = !below
			}
		}
		if nearest {
			return candidate.ID, nil
		}
	}
	return ID{}, nil
}

// Since lists the commits that head has and known lacks, newest first. Under a
// wrong clock it may list a few that known has too.
func (r *Repo) Since(known, head ID) ([]*Commit, error) {
	return r.painted(known, head, fromRight)
}

func (r *Repo) painted(left, right ID, wanted colour) ([]*Commit, error) {
	colours, err := r.paint(left, right)
	var commits []*Commit
	for id, c := range colours {
		if c == wanted {
			commits = append(commits, r.commits[id])
		}
	}
	slices.SortFunc(commits, func(a, b *Commit) int {
		if order := b.Time.Compare(a.Time); order != 0 {
			return order
		}
		return slices.Compare(a.ID[:], b.ID[:])
	})
	return commits, err
}
