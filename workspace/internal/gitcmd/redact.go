package gitcmd

import (
	"regexp"
	"strings"
	"unicode"
)

const mask = "***"

var (
	// urlUserinfo reaches to the last @ of a word, as a pasted password may hold an unescaped @ or /.
	urlUserinfo = regexp.MustCompile(`([A-Za-z][A-Za-z0-9+.-]*://)(\S*)@`)
	scpUserinfo = regexp.MustCompile(`(^|[\s'"])([^\s'"/@]+)(@[^\s/:@]+:)`)
	querySecret = regexp.MustCompile(`(?i)(://\S*?[?&]\w*(?:token|password|secret)=)[^\s&'"]+`)
	hostAndPath = regexp.MustCompile(`^(?:\[[^\]/]*\]|[^:/]*)(?::\d*)?/`)
	tokenPrefix = regexp.MustCompile(`^(?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-[\w-]{16}|ATBB|ATCTT|ATATT|hf_\w{16})`)
	randomWord  = regexp.MustCompile(`^[\w%+=-]{20,}$`)
)

// Redact masks passwords and tokens in every URL in text. A plain user name stays.
func Redact(text string) string {
	if strings.Contains(text, "@") {
		text = urlUserinfo.ReplaceAllStringFunc(text, redactURL)
		text = scpUserinfo.ReplaceAllStringFunc(text, redactSCP)
	}
	return querySecret.ReplaceAllString(text, "${1}"+mask)
}

// redactURL takes a URL from its scheme up to and including its last @.
func redactURL(start string) string {
	scheme, rest, _ := strings.Cut(start, "://")
	prefix := scheme + "://"
	if hostAndPath.MatchString(rest[strings.Index(rest, "@")+1:]) || hostAndPath.MatchString(rest) {
		// The last @ lies beyond the host: in the path, or in another URL that follows.
		return prefix + redactAuthority(scheme, rest)
	}
	if isSecret(scheme, strings.TrimSuffix(rest, "@")) {
		return prefix + mask + "@"
	}
	return start
}

func redactAuthority(scheme, rest string) string {
	from := 0
	if !hostAndPath.MatchString(rest) {
		from = strings.Index(rest, "@")
	}
	slash := from + strings.Index(rest[from:], "/")
	authority, path := rest[:slash], rest[slash:]
	if at := strings.LastIndex(authority, "@"); at >= 0 && isSecret(scheme, authority[:at]) {
		authority = mask + authority[at:]
	}
	return authority + urlUserinfo.ReplaceAllStringFunc(path, redactURL)
}

func redactSCP(match string) string {
	parts := scpUserinfo.FindStringSubmatch(match)
	if isSecret("ssh", parts[2]) {
		return parts[1] + mask + parts[3]
	}
	return match
}

// isSecret reports whether userinfo holds a password, or a token in the place of a user.
func isSecret(scheme, userinfo string) bool {
	if strings.Contains(userinfo, ":") || tokenPrefix.MatchString(userinfo) {
		return true
	}
	// Some hosts hand out ssh user names that look random and are not secret.
	return !strings.Contains(scheme, "ssh") && randomWord.MatchString(userinfo) &&
		strings.ContainsFunc(userinfo, unicode.IsDigit)
}
