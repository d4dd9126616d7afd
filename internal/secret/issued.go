package secret

import (
	"strings"

	"github.com/coffer-sync/coffer/internal/lazy"
)

// issuedForms matches the tokens that begin with their issuer's mark. Marks must list each beginning.
const issuedForms = `\b(gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|hf_|ntn_|lin_api_|tvly-|pplx-|gsk_|[sr]k_(live|test)_)[\w-]*[A-Za-z0-9]{12,}` +
	`|(^|[^\w/.-])sk-[\w-]{16,}` +
	`|\b(AKIA|ASIA)[A-Z0-9]{16}\b` +
	`|\bAIza[\w-]{30,}` +
	`|hooks\.slack\.com/services/\w+/\w+/\w{16,}|discord(app)?\.com/api/webhooks/\d+/[\w-]{16,}`

// Marks returns how issued tokens begin, so that a long text need be matched only at a few places.
// Keys for a service's test mode are left out.
func Marks() []string {
	return strings.Fields(`ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- npm_ hf_ ntn_ lin_api_ tvly- pplx- gsk_ sk_live_ rk_live_
		sk- AKIA ASIA AIza hooks.slack.com/ discord.com/ discordapp.com/`)
}

var leadingIssued = lazy.Regexp(`^(?:` + issuedForms + `)`)

// Issued returns the issued token that text begins with, or nothing.
func Issued(text string) string { return leadingIssued().FindString(text) }
