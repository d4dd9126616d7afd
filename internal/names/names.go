// Package names holds the names and paths of the trees, and the one rule for naming resources and the parts of credential refs.
package names

import (
	"errors"
	"strings"

	"github.com/coffer-sync/coffer/internal/livetree"
)

// MaxLength is the longest name.
const MaxLength = 64

func allowed(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-'
}

// Check refuses a name that could not be a file or folder in every workspace.
func Check(name string) error {
	if name == "" || len(name) > MaxLength || strings.ContainsFunc(name, func(c rune) bool { return !allowed(c) }) {
		return errors.New("a name is 1 to 64 letters (A to Z), digits, dots, dashes or underscores")
	}
	if _, ok := livetree.CheckPath(name + "/x"); !ok {
		return errors.New("that name is reserved")
	}
	return nil
}

// Tame turns any text into the nearest name, with a dash for each run of other characters.
func Tame(text string) string {
	name := strings.Trim(strings.Join(strings.FieldsFunc(text, func(c rune) bool { return !allowed(c) }), "-"), ".")
	return name[:min(len(name), MaxLength)]
}
