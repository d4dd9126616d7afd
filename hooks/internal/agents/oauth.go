package agents

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/coffer-sync/coffer/resources"
)

// signedIn names the servers for which the agent has stored an OAuth token in a file.
// Tokens that it keeps in the system's keychain cannot be seen.
func (a Agent) signedIn() (names []string) {
	switch a.Type {
	case resources.ClaudeCode:
		return tokenOwners(a.tokens(".credentials.json").Get("mcpOAuth"), "serverName", "accessToken")
	case resources.Codex:
		return tokenOwners(a.tokens(".credentials.json"), "server_name", "access_token")
	case resources.Gemini:
		return tokenOwners(a.tokens("mcp-oauth-tokens.json"), "serverName", "token.accessToken")
	}
	files, _ := fs.Glob(os.DirFS(a.Dir), "projects/*/mcp-auth.json")
	for _, file := range append(files, "mcp-auth.json") {
		for name, record := range a.tokens(file).ForEach {
			if record.Get("tokens").IsObject() {
				names = append(names, name.Str)
			}
		}
	}
	return names
}

func (a Agent) tokens(file string) gjson.Result {
	found, _ := readFile(filepath.Join(a.Dir, file)) // the agent has no token from a file that cannot be read
	return gjson.Parse(found.text)
}

func tokenOwners(records gjson.Result, nameKey, tokenKey string) (names []string) {
	for _, record := range records.ForEach {
		if record.Get(tokenKey).Str != "" {
			names = append(names, record.Get(nameKey).Str)
		}
	}
	return names
}
