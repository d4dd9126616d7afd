package leak

import (
	"strings"
	"sync"

	"github.com/coffer-sync/coffer/internal/secret"
)

// A detector runs only where one of its anchors stands. It looks at a bounded stretch
// around text[start:end], which keeps the scan linear.
type detector struct {
	name    string
	anchors []string // of three bytes or more, in either case
	matches func(text string, start, end int) bool
}

func detectors() []detector {
	return []detector{
		{"a private key", []string{"-BEGIN "}, isPrivateKey},
		{"a private key", []string{"PuTTY-User-Key-File-"}, isPuttyKey},
		{"a service's access key", append(secret.Marks(), "LTAI", "AKID"), isIssuedKey},
		{"a JSON web token", []string{"eyJ"}, isWebToken},
		{"a bearer token", []string{"bearer"}, isBearerToken},
		{"a user name with its password", []string{"basic"}, isBasicLogin},
		{"an authorization header", []string{"authorization"}, isAuthorization},
		{"a password in a URL", []string{"://"}, isURLPassword},
		{"a password", []string{":5432:", ":5433:", ":6432:", ":*:"}, isPgpassLine},
		{"a password", []string{"password", "passwd", "passphrase", "pass", "pwd", "密码", "口令"}, isAssigned},
		{"a secret, token or key", []string{"secret", "token", "key", "密钥", "秘钥"}, isAssigned},
	}
}

type anchor struct {
	text string
	detector
}

// anchorIndex finds the anchors that may begin with three given bytes.
type anchorIndex struct {
	groupOf [1 << 16]uint8
	groups  [][]anchor // the first is empty
}

// slot hashes the last three bytes of recent, without the bit that makes a letter lower case.
func slot(recent uint32) uint16 { return uint16((recent & 0xdfdfdf) * 0x9e3779b1 >> 16) }

var anchors = sync.OnceValue(func() *anchorIndex {
	index := &anchorIndex{groups: [][]anchor{nil}}
	for _, d := range detectors() {
		for _, text := range d.anchors {
			group := &index.groupOf[slot(uint32(text[0])<<16|uint32(text[1])<<8|uint32(text[2]))]
			if *group == 0 {
				*group = uint8(len(index.groups))
				index.groups = append(index.groups, nil)
			}
			index.groups[*group] = append(index.groups[*group], anchor{text, d})
		}
	}
	return index
})

// scan returns the name of the first detector that matches, and its offset.
func scan(text string) (name string, at int) {
	index := anchors()
	var recent uint32
	for i := range len(text) {
		recent = recent<<8 | uint32(text[i])
		if group := index.groupOf[slot(recent)]; group != 0 && i >= 2 {
			if name := detect(index.groups[group], text, i-2); name != "" {
				return name, i - 2
			}
		}
	}
	return "", 0
}

func detect(candidates []anchor, text string, start int) string {
	for _, a := range candidates {
		if strings.EqualFold(ahead(text, start, len(a.text)), a.text) && a.matches(text, start, start+len(a.text)) {
			return a.name
		}
	}
	return ""
}

func ahead(text string, from, most int) string { return text[from:min(len(text), from+most)] }

// lineBefore returns up to 100 bytes of the line that leads to an offset.
func lineBefore(text string, at int) string {
	before := text[max(0, at-100):at]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// leading returns the longest start of text whose bytes are all in a class.
func leading(text string, in func(byte) bool) string {
	for i := range len(text) {
		if !in(text[i]) {
			return text[:i]
		}
	}
	return text
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isName(c byte) bool   { return isWord(c) || c == '-' }
func isToken(c byte) bool  { return isName(c) || strings.IndexByte(".~+/=", c) >= 0 }
func isInk(c byte) bool    { return ' ' < c && c < 0x7f }

// beginsWord reports whether no name runs into an offset. An escape such as \n ends a name.
func beginsWord(text string, at int) bool {
	before := strings.TrimSuffix(text[:at], "-") // a lone one may mark a line of a diff
	return before == "" || !isName(before[len(before)-1]) || strings.HasSuffix(before[:len(before)-1], `\`)
}
