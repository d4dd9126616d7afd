package resources

import (
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/resources/internal/value"
)

const homeToken = "${HOME}"

// pathKeys hold one path, in which people write ~ and mean their home.
var pathKeys = []string{"command", "cwd", "config_dir", "path"}

// portable replaces the home folder in a config with ${HOME}, wherever a path can begin.
func portable(config Config, home string) Config {
	home = strings.TrimRight(home, `/\`)
	return value.MapText(value.Map(config), "", func(key, text string) string {
		if rest, ok := strings.CutPrefix(text, "~/"); ok && slices.Contains(pathKeys, key) {
			return homeToken + "/" + rest
		}
		return portableText(key, text, home)
	}).(value.Map)
}

func portableText(key, text, home string) string {
	if home == "" || !strings.Contains(text, home) {
		return text
	}
	// A search path is a list, as a variable or as NAME=value in an argument.
	name, _, assigns := strings.Cut(text, "=")
	isList := strings.HasSuffix(key, "PATH") || assigns && strings.HasSuffix(name, "PATH")
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		begins := i == 0 || text[i-1] == '=' || isList && text[i-1] == ':'
		rest, isHome := strings.CutPrefix(text[i:], home)
		if begins && isHome && (rest == "" || rest[0] == '/' || rest[0] == '\\' || isList && rest[0] == ':') {
			out.WriteString(homeToken)
			i += len(home) - 1
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// expand replaces ${HOME} in a config with this machine's home.
func expand(config Config, home string) Config {
	home = strings.TrimRight(home, `/\`)
	return value.MapText(value.Map(config), "", func(_, text string) string { return strings.ReplaceAll(text, homeToken, home) }).(value.Map)
}
