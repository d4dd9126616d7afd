package credentials

import (
	"errors"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/names"
)

const (
	tokenFolder     = "credentials/"
	tombstoneFolder = "tombstones/resources/credential/"
	maxRefParts     = 8
)

// CheckRef refuses what is not a ref, such as github/token.
func CheckRef(ref string) error {
	parts := strings.Split(ref, "/")
	for i, part := range parts {
		err := names.Check(part)
		// Such a folder could meet the file of another ref.
		if i < len(parts)-1 && (strings.HasSuffix(part, ".enc") || strings.HasSuffix(part, ".json")) {
			err = errors.New("a part before a slash cannot end in .enc or .json")
		} else if i >= maxRefParts {
			err = errors.New("it has more than 8 parts")
		}
		if err != nil {
			// The text is left out, as it may be a secret typed in the wrong place.
			return fault.New(fault.ConfigInvalid, "that is not a credential ref: %w", err).WithHint("name it like github/token")
		}
	}
	return nil
}

// Paths returns where a credential and its tombstone are in the workspace.
func Paths(ref string) (token, tombstone string) {
	return tokenFolder + ref + ".enc", tombstoneFolder + ref + ".json"
}

// RefAt returns the credential whose token or tombstone is at a workspace path.
func RefAt(path string) (string, bool) {
	if rest, ok := strings.CutPrefix(path, tokenFolder); ok {
		return strings.CutSuffix(rest, ".enc")
	}
	if rest, ok := strings.CutPrefix(path, tombstoneFolder); ok {
		return strings.CutSuffix(rest, ".json")
	}
	return "", false
}
