package leak

import (
	"cmp"
	"strings"

	"github.com/coffer-sync/coffer/internal/lazy"
	"github.com/coffer-sync/coffer/internal/secret"
)

// The detectors here know a credential by its form.

func isPrivateKey(text string, _, end int) bool {
	label, rest, _ := strings.Cut(ahead(text, end, 400), "--")
	if !strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY") {
		return false
	}
	// The key may be quoted in code or mail, and an encrypted one has two headers and a blank line first.
	for range 4 {
		rest = strings.TrimLeft(rest, "- \t\r\n\"'+,>#")
		for strings.HasPrefix(rest, `\n`) || strings.HasPrefix(rest, `\r`) {
			rest = strings.TrimLeft(rest[2:], " \t\r\n\"'+,")
		}
		word := leading(rest, isBase64)
		lineEnd := strings.IndexAny(rest, "\n\\")
		if lineEnd < 0 || !strings.HasPrefix(rest[len(word):], ": ") {
			return len(word) >= 32 && !isFiller(word)
		}
		rest = rest[lineEnd:]
	}
	return false
}

var puttyHeader = lazy.Regexp(`^\d: [\w-]+(?:\s|\\[rn])+Encryption: `)

func isPuttyKey(text string, _, end int) bool { return puttyHeader().MatchString(ahead(text, end, 80)) }

// Alibaba and Tencent.
var cloudKey = lazy.Regexp(`^(?:LTAI[A-Za-z0-9]{12,20}|AKID[A-Za-z0-9]{32})\b`)

func isIssuedKey(text string, start, _ int) bool {
	if !beginsWord(text, start) {
		return false
	}
	candidate := leading(ahead(text, start, maxValue), isToken)
	// Other things begin with sk- too: locales, CSS classes, the names of pages.
	if len(candidate) < 16 || strings.HasPrefix(candidate, "sk-") && !hasRandomPart(leading(candidate, isName)) {
		return false
	}
	key := cmp.Or(secret.Issued(candidate), cloudKey().FindString(candidate))
	return key != "" && !isFiller(key) && (hasDigit(key) || len(key) >= 36 || strings.HasPrefix(key, "AKIA"))
}

func hasRandomPart(text string) bool {
	for part := range strings.SplitSeq(text, "-") {
		if len(part) >= 16 && hasDigit(part) {
			return true
		}
	}
	return false
}

func isWebToken(text string, start, _ int) bool {
	if !beginsWord(text, start) {
		return false
	}
	// No other token can begin inside a part, so the parts need no bound.
	var parts [3]string
	rest := text[start:]
	for i := range parts {
		if parts[i] = leading(rest, isName); len(parts[i]) < 8 {
			return false
		}
		rest = strings.TrimPrefix(rest[len(parts[i]):], ".")
	}
	return strings.Contains(decodeText(parts[0]), `"alg"`) && !isFiller(parts[2])
}

// tokenAfter returns the token that follows a word and a space.
func tokenAfter(text string, end int) string {
	rest := ahead(text, end, maxValue)
	if !strings.HasPrefix(rest, " ") {
		return ""
	}
	return leading(strings.TrimLeft(rest, " "), isToken)
}

func isOpaque(token string, least int) bool {
	return len(token) >= least && hasDigit(token) && hasLetter(token) && !isPlaceholder(token) && !isPath(token)
}

func isBearerToken(text string, start, end int) bool {
	return beginsWord(text, start) && isOpaque(tokenAfter(text, end), 20)
}

func isBasicLogin(text string, start, end int) bool {
	encoded := tokenAfter(text, end)
	if len(encoded) < 8 || len(encoded)%4 != 0 || !beginsWord(text, start) {
		return false
	}
	login := decodeText(encoded)
	user, password, _ := strings.Cut(login, ":")
	isWhole := (len(login)+2)/3*4 == len(encoded) && !strings.ContainsFunc(login, func(r rune) bool { return r < ' ' })
	return isWhole && isLoginPassword(user, password)
}

var authorization = lazy.Regexp(`^\\?["']?\]? *[:=] *\\?["']?(?:(\w+) +)?([\w.~+/=-]+)`)

func isAuthorization(text string, _, end int) bool {
	match := authorization().FindStringSubmatch(ahead(text, end, maxValue))
	return match != nil && !strings.EqualFold(match[1], "basic") && isOpaque(match[2], 16) && !isCode(match[2]) && !strings.Contains(strings.TrimRight(match[2], "="), "=")
}

func isURLPassword(text string, start, end int) bool {
	authority := leading(ahead(text, end, maxValue), func(c byte) bool { return isInk(c) && strings.IndexByte("/?\"'`\\,", c) < 0 })
	at := strings.LastIndexByte(authority, '@')
	if at < 0 || at == len(authority)-1 || start == 0 || !isWord(text[start-1]) {
		return false
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	return !strings.ContainsAny(user, "[]") && isLoginPassword(user, password)
}

var pgpassLine = lazy.Regexp(`^(?:[\w.-]+|\*):(?:\d+|\*):(?:[\w-]+|\*):([\w.@-]+|\*):([!-9;-~]{6,})\r?$`)

func isPgpassLine(text string, start, _ int) bool {
	host := strings.TrimLeft(lineBefore(text, start), " \t")
	if host != "*" && (host == "" || leading(host, isToken) != host) {
		return false
	}
	rest, _, _ := strings.Cut(ahead(text, start, maxValue), "\n")
	match := pgpassLine().FindStringSubmatch(host + rest)
	return match != nil && isLoginPassword(match[1], match[2])
}
