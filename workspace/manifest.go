package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coffer-sync/coffer/internal/fault"
)

const (
	// SchemaVersion is the version of the layout that this build reads and writes.
	SchemaVersion = 4
	// ManifestPath is the file that states a workspace's version.
	ManifestPath = "manifest.json"

	maxManifestBytes = 1 << 20
	// A few small trees can name billions of paths, so their number is checked before any is listed.
	maxPaths = 1_000_000
	maxDepth = 128
)

// Manifest returns the content of this build's manifest.
func Manifest() []byte {
	return fmt.Appendf(nil, "{\n  \"schema_version\": %d\n}\n", SchemaVersion)
}

// Schema returns the version in a tree's manifest, or zero if it has none.
func (r *Repo) Schema(tree ID) (int64, error) {
	entry, err := r.File(tree, ManifestPath)
	if err != nil || !entry.IsFile() {
		return 0, err
	}
	content, err := r.ReadFile(entry.ID, maxManifestBytes)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return 0, err
	}
	var manifest struct {
		SchemaVersion json.Number `json:"schema_version"`
	}
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &manifest) // a failure leaves no number
	version, err := manifest.SchemaVersion.Int64()
	if err != nil {
		return 0, invalidRemote("its %s has no schema_version, so it may belong to another program", ManifestPath)
	}
	return version, nil
}

// Admit refuses a tree that this build must not sync: one of a newer schema, or one that
// differs from the trusted tree in more paths, or deeper ones, than any vault has.
func (r *Repo) Admit(trusted, tree ID) error {
	version, err := r.Schema(tree)
	if err != nil {
		return err
	}
	if version > SchemaVersion {
		return fault.New(fault.WorkspaceTooNew, "the vault has schema %d, and this coffer reads up to %d", version, SchemaVersion).
			WithHint("upgrade coffer on this machine, then run `coffer sync`")
	}
	_, err = r.countChanges(trusted, tree, 0, map[[2]ID]int{})
	return err
}

func (r *Repo) countChanges(from, to ID, depth int, counted map[[2]ID]int) (int, error) {
	if depth > maxDepth {
		return 0, invalidRemote("its folders are nested more than %d deep", maxDepth)
	}
	count, known := counted[[2]ID{from, to}]
	if known || to.IsZero() {
		return count, nil
	}
	err := r.differingRows(from, to, func(_ string, before, after Entry) (err error) {
		var inside int
		if after.IsFolder() {
			inside, err = r.countChanges(before.ID, after.ID, depth+1, counted)
		}
		if count += 1 + inside; err == nil && count > maxPaths {
			err = invalidRemote("it brings more than %d new paths", maxPaths)
		}
		return err
	})
	counted[[2]ID{from, to}] = count
	return count, err
}

func invalidRemote(format string, args ...any) error {
	return fault.New(fault.RemoteInvalid, "the remote cannot be synced: "+format, args...).
		WithHint("revert the commit that caused this in a plain clone, or choose another remote: coffer sync config --remote URL")
}
