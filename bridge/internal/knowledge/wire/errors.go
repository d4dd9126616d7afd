package wire

import (
	"errors"
	"time"
)

// Code is a registered reason for a refusal. A client must expect others too.
type Code string

// The codes that the sync routes answer with.
const (
	Unavailable          Code = "SOURCE_UNAVAILABLE"
	Retryable            Code = "SOURCE_RETRYABLE"
	RateLimited          Code = "SYNC_RATE_LIMITED"
	BatchLimit           Code = "SYNC_BATCH_LIMIT"
	VersionConflict      Code = "SYNC_VERSION_CONFLICT"
	EpochChanged         Code = "SYNC_EPOCH_CHANGED"
	ModeIsLocal          Code = "SYNC_MODE_LOCAL"
	ConfirmationRequired Code = "SYNC_PURGE_CONFIRMATION_REQUIRED"
	ObjectInvalid        Code = "SYNC_OBJECT_INVALID"
	HashMismatch         Code = "SYNC_OBJECT_HASH_MISMATCH"
	ObjectMissing        Code = "SYNC_OBJECT_MISSING"
	SessionExpired       Code = "SYNC_SESSION_EXPIRED"
	IdempotencyMismatch  Code = "IDEMPOTENCY_MISMATCH"
	CapacityExceeded     Code = "SPACE_CAPACITY_EXCEEDED"
	CredentialsDetected  Code = "SPACE_CREDENTIALS_DETECTED"
	Uninspectable        Code = "SPACE_CONTENT_UNINSPECTABLE"
	EntryInvalid         Code = "SPACE_ENTRY_INVALID"
	MemoryCredentials    Code = "MEMORY_CREDENTIALS_DETECTED"
	MemoryDocumentLimit  Code = "MEMORY_DOCUMENT_LIMIT"
	MemorySpaceLimit     Code = "MEMORY_SPACE_LIMIT"
)

// Refusal is an error answer.
type Refusal struct {
	Code              Code          `json:"code"`
	State             *State        `json:"state,omitempty"`
	RetryAfterSeconds int           `json:"retry_after_seconds,omitempty"`
	Detail            string        `json:"detail,omitempty"`
	Confirmation      *Confirmation `json:"confirmation,omitempty"`
	// Status is the HTTP status that came, or is to go, with it.
	Status int `json:"-"`
}

// Confirmation says where the account's holder allows a purge.
type Confirmation struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (r *Refusal) Error() string {
	if r.Detail == "" {
		return string(r.Code)
	}
	return string(r.Code) + ": " + r.Detail
}

// CodeOf returns the code of the Refusal inside err, or nothing.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return ""
}
