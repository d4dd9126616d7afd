package history

import (
	"slices"

	"github.com/coffer-sync/coffer/workspace"
)

// VersionsSince lists the versions of a file that led to the head's, back to the one with the id since.
// A version that lost a conflict led to nothing.
func (p Past) VersionsSince(path, since string) (versions []workspace.ID, err error) {
	seen := map[workspace.ID]bool{{}: true}
	for queue := p.Heads[:1:1]; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		commit, err := p.Repo.ReadCommit(queue[0])
		if err != nil {
			return nil, err
		}
		file, err := p.Repo.File(commit.Tree, path)
		if err != nil {
			return nil, err
		}
		if file.ID.String() == since || !file.Exists() && len(versions) > 0 {
			continue
		}
		if file.Exists() && !slices.Contains(versions, file.ID) {
			versions = append(versions, file.ID)
		}
		// A merge that took the file from one side owes nothing to the other.
		same := slices.IndexFunc(commit.Parents, func(parent workspace.ID) bool {
			theirs, err := p.Repo.FileAt(parent, path)
			return err == nil && theirs.ID == file.ID
		})
		if same >= 0 {
			queue = append(queue, commit.Parents[same])
		} else {
			queue = append(queue, commit.Parents...)
		}
	}
	return versions, nil
}
