package resources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/value"
)

const homeToken = "${HOME}"

// pathKeys hold one path, in which people write ~ and mean their home.
var pathKeys = []string{"command", "cwd", "config_dir", "path"}

// portable replaces the home folder in a config with ${HOME}, wherever a path can begin.
func portable(config Config, home string) Config {
	home = strings.TrimRight(home, `/\`)
	return value.MapText(value.Map(config), "", func(key, text string) string {
		if rest, ok := strings.CutPrefix(text, "~"); ok && (rest == "" || rest[0] == '/') && slices.Contains(pathKeys, key) {
			return homeToken + rest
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

// unexpand gives back their ${HOME} to the texts of config that are only the expansion of an earlier
// one. Without it, showing and applying file://${HOME}/x would send this machine's home to all.
func unexpand(config Config, home string, earlier ...Config) Config {
	original := map[[2]string]string{}
	for _, old := range earlier {
		value.MapText(value.Map(old), "", func(key, text string) string {
			if strings.Contains(text, homeToken) {
				original[[2]string{key, expandText(text, home)}] = text
			}
			return text
		})
	}
	return value.MapText(value.Map(config), "", func(key, text string) string { return cmp.Or(original[[2]string{key, text}], text) }).(value.Map)
}

func expandText(text, home string) string {
	return strings.ReplaceAll(text, homeToken, strings.TrimRight(home, `/\`))
}

// expand replaces ${HOME} in a config with this machine's home.
func expand(config Config, home string) Config {
	return value.MapText(value.Map(config), "", func(_, text string) string { return expandText(text, home) }).(value.Map)
}
