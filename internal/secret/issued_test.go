package secret

import (
	"strings"
	"testing"
)

func TestEveryMarkBeginsAnIssuedToken(t *testing.T) {
	rests := map[string]string{
		"xox": "b-" + filler, "AKIA": strings.Repeat("A1", 8), "ASIA": strings.Repeat("A1", 8), "hooks.slack.com/": "services/T0/B0/" + filler,
		"discord.com/": "api/webhooks/1/" + filler, "discordapp.com/": "api/webhooks/1/" + filler,
	}
	for _, mark := range Marks() {
		token := mark + filler
		if rest, ok := rests[mark]; ok {
			token = mark + rest
		}
		if got := Issued(token + " and more"); got != token || !In(token) {
			t.Errorf("%s: got %q", mark, got)
		}
		if got := Issued("see " + token); got != "" {
			t.Errorf("%s: found %q away from the start", mark, got)
		}
	}
}
