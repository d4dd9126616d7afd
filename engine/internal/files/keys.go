package files

import (
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/credentials"
)

// HoldsKey reports whether content holds a master key of this machine or of another.
func (v *View) HoldsKey(content []byte) bool {
	return credentials.HoldsKey(content, v.keyFingerprints)
}

// KeyMark changes with the keys that HoldsKey looks for.
func (v *View) KeyMark() string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(v.keyFingerprints))), "")
}
