package device

import (
	"strings"
	"unicode/utf8"

	"github.com/coffer-sync/coffer/bridge/internal/jstext"
)

const (
	maxNameLength = 240
	maxPathBytes  = 4096
)

// pathProblem says why the protocol cannot carry a path. Whether it lies in a tree is the vault's to say.
func pathProblem(path string) string {
	if len(path) > maxPathBytes || !utf8.ValidString(path) {
		return "the path is too long, or is not Unicode"
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "" || strings.ContainsAny(name, "\\\x00"):
			return "not a plain relative path"
		case name[0] == '.':
			return "a name begins with a dot"
		case strings.TrimRight(name, ". ") != name:
			return "a name ends with a dot or a space"
		case jstext.Length(name) > maxNameLength:
			return "a name is longer than 240 characters"
		}
	}
	return ""
}
