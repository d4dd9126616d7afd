package wire

import "github.com/coffer-sync/coffer/bridge/internal/knowledge/object"

// The schema members of the two requests that have one.
const (
	UploadSchema = "personal-sync-upload@1"
	CommitSchema = "personal-sync-commit@1"
)

// MaxBatchObjects is the most that any server takes in one request.
const MaxBatchObjects = 64

// Mode says whether the server keeps a copy.
type Mode string

// The two modes.
const (
	ModeHub   Mode = "hub"
	ModeLocal Mode = "local"
)

// Client declares a device. It is also the answer.
type Client struct {
	ClientID string `json:"client_id"`
	Name     string `json:"name"`
}

// Session asks for a session.
type Session struct {
	ClientID     string     `json:"client_id"`
	Epoch        string     `json:"epoch"`
	KnownState   *object.ID `json:"known_state"`
	BaseSnapshot *object.ID `json:"base_snapshot"`
}

// Wanted asks which objects are missing, or for their download.
type Wanted struct {
	Epoch   string                 `json:"epoch"`
	Objects object.List[object.ID] `json:"objects"`
}

// Operation is the key of a write. By itself it is the request to abort a session.
type Operation struct {
	Epoch       string `json:"epoch"`
	OperationID string `json:"operation_id"`
}

// Parcel is an object's canonical bytes on their way.
type Parcel struct {
	ID        object.ID `json:"id"`
	Canonical []byte    `json:"bytes_base64"`
}

// Upload stages objects.
type Upload struct {
	Schema string `json:"schema"`
	Operation
	Objects []Parcel `json:"objects"`
}

// Commit makes a snapshot current, if the state is still the expected one.
type Commit struct {
	Schema string `json:"schema"`
	Operation
	ExpectedState object.ID  `json:"expected_state"`
	BaseSnapshot  *object.ID `json:"base_snapshot"`
	Snapshot      object.ID  `json:"snapshot"`
}

// ModeCheck asks what a change of mode would do.
type ModeCheck struct {
	Mode Mode `json:"mode"`
}

// ModeChange changes the mode. Going local purges the server's copy.
type ModeChange struct {
	Operation
	Mode          Mode       `json:"mode"`
	ExpectedState object.ID  `json:"expected_state"`
	Check         *object.ID `json:"check"`
	ConfirmPurge  bool       `json:"confirm_purge"`
}

// OrNull turns the empty id into a member that is null.
func OrNull(id object.ID) *object.ID {
	if id == "" {
		return nil
	}
	return &id
}

// OrEmpty is the reverse of OrNull.
func OrEmpty[T ~string](member *T) T {
	if member == nil {
		return ""
	}
	return *member
}
