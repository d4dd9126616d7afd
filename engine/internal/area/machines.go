package area

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/coffer-sync/coffer/workspace"
)

const (
	machinesFolder = "machines"
	heartbeat      = 24 * time.Hour
	maxEntryBytes  = 64 << 10
)

// MachineEntry is what a machine publishes about itself. The fields are in the file's sorted order.
type MachineEntry struct {
	CofferVersion  string    `json:"coffer_version"`
	DisplayName    string    `json:"display_name"`
	KeyFingerprint *string   `json:"key_fingerprint"`
	LastSyncAt     time.Time `json:"last_sync_at"`
	MachineID      string    `json:"machine_id"`
	OSVersion      string    `json:"os_version"`
	Platform       string    `json:"platform"`
}

// Machines is the area of the machine entries. Each machine writes only its own.
type Machines struct {
	Repo *workspace.Repo
	Self MachineEntry // LastSyncAt is the run's clock
	// SharesID keeps two machines with one id from rewriting their entry in turn for ever.
	SharesID bool
	Seen     *Sightings
}

// Sightings is what the incoming machine entries have told.
type Sightings struct {
	// Twin says that another machine has written this machine's entry, and Newcomer that one has joined.
	Twin, Newcomer bool
}

func (Machines) bookkeeping() {}

// Owns implements Area.
func (Machines) Owns(path string) bool {
	name, inFolder := strings.CutPrefix(path, machinesFolder+"/")
	return inFolder && strings.HasSuffix(name, ".json") && !strings.Contains(name, "/")
}

func machinePath(id string) string { return machinesFolder + "/" + id + ".json" }

// Changes rewrites this machine's entry only when there is a reason, so that idle machines commit nothing.
func (m Machines) Changes(_ context.Context, since Since) (Local, error) {
	path := machinePath(m.Self.MachineID)
	if !since.Busy {
		current, err := m.Repo.File(since.Base, path)
		if err != nil {
			return Local{}, err
		}
		if fresh, err := m.isFresh(current); err != nil || fresh {
			return Local{}, err
		}
	}
	return drafted(m.Repo, path, m.Self.encode()), nil
}

func (m Machines) isFresh(current workspace.Entry) (bool, error) {
	published, ok, err := readMachine(m.Repo, current)
	age := m.Self.LastSyncAt.Sub(published.LastSyncAt).Abs()
	published.LastSyncAt = m.Self.LastSyncAt
	return ok && age < heartbeat && (m.SharesID || string(published.encode()) == string(m.Self.encode())), err
}

// Merge takes the newer entry. Nothing of a person's is in one, so it is never a conflict.
func (m Machines) Merge(_ context.Context, d Dispute) (workspace.Entry, bool, error) {
	if d.Path == machinePath(m.Self.MachineID) && d.Base.Exists() && d.Theirs.Exists() {
		m.Seen.Twin = true
	}
	if d.OursNewer {
		return d.Ours, true, nil
	}
	return d.Theirs, true, nil
}

// Apply has nothing to write: entries are read from the workspace.
func (m Machines) Apply(_ context.Context, changes []workspace.Change) (Outcome, error) {
	for _, change := range changes {
		if change.Path == machinePath(m.Self.MachineID) {
			m.Seen.Twin = m.Seen.Twin || change.To.Exists()
		} else {
			m.Seen.Newcomer = m.Seen.Newcomer || !change.From.Exists()
		}
	}
	return Outcome{}, nil
}

func (e MachineEntry) encode() []byte {
	e.LastSyncAt = e.LastSyncAt.UTC().Truncate(time.Second)
	return encodeJSON(e)
}

func encodeJSON(value any) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // plain structs always encode
	return []byte(out.String())
}

// readMachine reports false for an entry that is absent or is not one.
func readMachine(repo *workspace.Repo, file workspace.Entry) (entry MachineEntry, ok bool, err error) {
	if !file.IsFile() {
		return entry, false, nil
	}
	content, err := repo.ReadFile(file.ID, maxEntryBytes)
	if errors.Is(err, workspace.ErrTooLarge) {
		return entry, false, nil
	}
	return entry, err == nil && json.Unmarshal(content, &entry) == nil, err
}

// ReadMachines returns the entries in a tree, in the order of their ids.
func ReadMachines(repo *workspace.Repo, tree workspace.ID) ([]MachineEntry, error) {
	folder, err := repo.Folder(tree, machinesFolder)
	if err != nil {
		return nil, err
	}
	rows, err := repo.List(folder)
	if err != nil {
		return nil, err
	}
	var entries []MachineEntry
	for _, row := range rows {
		entry, ok, err := readMachine(repo, row.Entry)
		if err != nil {
			return nil, err
		}
		if id, named := strings.CutSuffix(row.Name, ".json"); ok && named {
			entry.MachineID = id
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// WithoutMachine returns the edits that remove a machine's entry and its own folder from a commit.
func WithoutMachine(repo *workspace.Repo, commit workspace.ID, id string) ([]workspace.Edit, error) {
	tree, err := repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	files, err := repo.Files(tree, machinesFolder+"/"+id)
	edits := []workspace.Edit{{Path: machinePath(id)}}
	for _, file := range files {
		edits = append(edits, workspace.Edit{Path: file.Path})
	}
	return edits, err
}
