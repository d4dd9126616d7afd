// Package agents reads and edits the config files of Claude Code, Codex, Cursor and Gemini CLI.
//
// The files belong to the user and to an agent that may be running. So an edit changes only
// the bytes of one entry or key, is parsed again before it is written, and starts over if the
// file changed meanwhile. Errors never quote a file, because these files hold secrets.
package agents

import (
	"path/filepath"

	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/resources"
)

// Agent is one installed agent.
type Agent struct {
	Type resources.AgentType `json:"type"`
	Dir  string              `json:"dir"` // its config folder
	Home string              `json:"home"`
	// Moved says that a variable or a setting named Dir.
	Moved bool `json:"moved,omitempty"`
}

// Server is an entry in an agent's list of MCP servers.
type Server struct {
	Name string
	// Config holds literal values, and never CredentialRefs.
	Config resources.ServerConfig
	// FromEnv maps a variable or a header to the environment variable that the agent
	// should fill it from. Only PutServer uses it.
	FromEnv       map[string]string
	Disabled      bool
	DisabledTools []string
	// Obstacle says why coffer cannot take the server over faithfully. Only Servers sets it.
	Obstacle string
}

// Rule is a permission rule that names a server's tools.
type Rule struct {
	File, Text string
	Tool       string // "" or "*" for the whole server
}

// ServersFile returns the file that lists the agent's user-level servers.
func (a Agent) ServersFile() string {
	switch a.Type {
	case resources.ClaudeCode:
		return a.claudeState()
	case resources.Cursor:
		return filepath.Join(a.Dir, "mcp.json")
	}
	return a.SettingsFile()
}

func (a Agent) claudeState() string {
	inside, beside := filepath.Join(a.Dir, ".claude.json"), filepath.Join(a.Home, ".claude.json")
	// Naming the default folder to coffer does not make Claude Code look inside it.
	isDefault := filepath.Clean(a.Dir) == filepath.Join(a.Home, ".claude")
	if !a.Moved || isDefault && !fsutil.Exists(inside) && fsutil.Exists(beside) {
		return beside
	}
	return inside
}

// SettingsFile returns the file with the memory switch, or "" if the agent has none.
func (a Agent) SettingsFile() string {
	switch a.Type {
	case resources.Codex:
		return filepath.Join(a.Dir, "config.toml")
	case resources.Cursor:
		return ""
	}
	return filepath.Join(a.Dir, "settings.json")
}

// SkillsDir returns the folder into which coffer delivers skills.
func (a Agent) SkillsDir() string {
	if a.Type == resources.Codex {
		return filepath.Join(a.Home, ".agents", "skills")
	}
	return filepath.Join(a.Dir, "skills")
}

// SkillDirs returns the folders in which the agent's own skills may already be.
func (a Agent) SkillDirs() []string {
	if a.Type == resources.Codex {
		return []string{a.SkillsDir(), filepath.Join(a.Dir, "skills")}
	}
	return []string{a.SkillsDir()}
}

// InstructionFile returns the user's standing instructions, or "" if they are not kept in a file.
func (a Agent) InstructionFile() string {
	switch a.Type {
	case resources.ClaudeCode:
		return filepath.Join(a.Dir, "CLAUDE.md")
	case resources.Codex:
		return filepath.Join(a.Dir, "AGENTS.md")
	case resources.Gemini:
		return filepath.Join(a.Dir, "GEMINI.md")
	}
	return ""
}
