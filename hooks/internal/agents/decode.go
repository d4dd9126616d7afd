package agents

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/resources"
)

const (
	usesOAuth = "it signs in by OAuth"
	usesSSE   = "it uses the legacy SSE transport"
	malformed = "its entry is malformed"
)

// native has the keys of a server's entry in any of the agents.
type native struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Cwd     string            `json:"cwd"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`

	TimeoutMillis float64 `json:"timeout"`  // Claude Code and Gemini CLI
	Disabled      bool    `json:"disabled"` // Cursor

	// Gemini CLI
	HTTPURL      string   `json:"httpUrl"`
	ExcludeTools []string `json:"excludeTools"`

	// Codex
	HTTPHeaders    map[string]string `json:"http_headers"`
	EnvHeaders     map[string]string `json:"env_http_headers"`
	EnvVars        []string          `json:"env_vars"`
	BearerVariable string            `json:"bearer_token_env_var"`
	StartSeconds   float64           `json:"startup_timeout_sec"`
	StartMillis    float64           `json:"startup_timeout_ms"`
	ToolSeconds    float64           `json:"tool_timeout_sec"`
	Enabled        *bool             `json:"enabled"`
	DisabledTools  []string          `json:"disabled_tools"`
}

func (a Agent) decode(name string, value any) Server {
	var n native
	entry, ok := value.(table)
	if !ok || convert(entry, &n) != nil {
		return Server{Name: name, Obstacle: malformed}
	}
	s := Server{Name: name, Config: resources.ServerConfig{Transport: n.transport()}}
	switch a.Type {
	case resources.ClaudeCode:
		s.Config.RequestTimeoutSeconds = n.TimeoutMillis / 1000
	case resources.Codex:
		s.Config.SpawnTimeoutSeconds = cmp.Or(n.StartSeconds, n.StartMillis/1000)
		s.Config.RequestTimeoutSeconds = n.ToolSeconds
		s.Disabled, s.DisabledTools = n.Enabled != nil && !*n.Enabled, n.DisabledTools
	case resources.Cursor:
		s.Disabled = n.Disabled
	case resources.Gemini:
		s.Config.RequestTimeoutSeconds, s.DisabledTools = n.TimeoutMillis/1000, n.ExcludeTools
	}
	unexpanded := a.expandAll(&s.Config.Transport)
	s.Obstacle = cmp.Or(keyObstacle(entry), a.transportObstacle(n), n.variableObstacle(), unexpanded)
	return s
}

func (n native) transport() resources.Transport {
	if n.Command == "" {
		t := resources.Transport{Type: resources.HTTP, URL: cmp.Or(n.HTTPURL, n.URL)}
		if len(n.Headers) > 0 {
			t.Headers = n.Headers
		} else if len(n.HTTPHeaders) > 0 {
			t.Headers = n.HTTPHeaders
		}
		return t
	}
	t := resources.Transport{Type: resources.Stdio, Command: n.Command, Cwd: n.Cwd}
	t.Args = append(t.Args, n.Args...)
	if len(n.Env) > 0 {
		t.Env = n.Env
	}
	return t
}

// expandAll fills in the home folder, and returns the first obstacle among the other references.
func (a Agent) expandAll(t *resources.Transport) (obstacle string) {
	expand := func(text string) string {
		text, found := a.expand(text)
		obstacle = cmp.Or(obstacle, found)
		return text
	}
	t.Command, t.Cwd, t.URL = expand(t.Command), expand(t.Cwd), expand(t.URL)
	for i, arg := range t.Args {
		t.Args[i] = expand(arg)
	}
	for _, values := range []map[string]string{t.Env, t.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = expand(values[name])
		}
	}
	return obstacle
}

// keyObstacle names a feature that coffer's own config has no place for.
func keyObstacle(entry table) string {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			return entry[key] != nil && entry[key] != false && !same(entry[key], table{"enabled": false})
		})
	}
	switch {
	case has("oauth", "auth", "authProviderType", "scopes", "oauth_resource"):
		return usesOAuth
	case has("envFile"):
		return "it reads its variables from a file (envFile)"
	case has("headersHelper", "http_headers_helper"):
		return "it gets its headers from a helper command"
	case has("includeTools", "enabled_tools"):
		return "it has an allow-list of tools"
	case has("bearer_token"):
		return malformed
	}
	return ""
}

func (a Agent) transportObstacle(n native) string {
	address, _, _ := strings.Cut(n.URL, "?")
	remote := n.URL != "" || n.HTTPURL != ""
	switch {
	case n.Type == "sse":
		return usesSSE
	case !slices.Contains([]string{"", "stdio", "http", "streamable-http", "streamableHttp"}, n.Type):
		return "it uses a transport other than stdio and HTTP"
	case remote == (n.Command != ""), n.Type != "" && remote == (n.Type == "stdio"):
		return malformed
	case remote && n.Type == "" && a.Type == resources.ClaudeCode:
		return malformed + ": it has a url but no type"
	case n.Type == "" && a.Type != resources.Codex && strings.HasSuffix(strings.TrimSuffix(address, "/"), "/sse"):
		// These agents find the transport by trying, so the customary path is the only sign.
		return usesSSE
	}
	return ""
}

func (n native) variableObstacle() string {
	for _, name := range slices.Concat(n.EnvVars, slices.Sorted(maps.Values(n.EnvHeaders)), []string{n.BearerVariable}) {
		if variableName().MatchString(name) {
			return "it takes ${" + name + "} from the agent's environment"
		} else if name != "" {
			return malformed
		}
	}
	return ""
}
