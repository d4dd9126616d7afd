// Package hooks knows what a resource needs of this machine, and what it does here.
package hooks

import (
	"path/filepath"

	"github.com/coffer-sync/coffer/internal/environ"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/resources"
)

// Host is this machine.
type Host struct {
	Machine string // its id
	Home    string
	Vault   string // the vault's folder
	Env     []string
	// Executable is how agents start coffer, and Version which build that is.
	Executable, Version string
}

// configDir returns the folder in which an agent keeps its settings on this machine.
func (h Host) configDir(agent resources.AgentConfig) string {
	if agent.ConfigDir != nil {
		return filepath.Clean(*agent.ConfigDir)
	}
	moved := func(variable, name string) string {
		if dir := environ.Get(h.Env, variable); dir != "" {
			return filepath.Clean(dir)
		}
		return filepath.Join(h.Home, name)
	}
	switch agent.Type {
	case resources.ClaudeCode:
		return moved("CLAUDE_CONFIG_DIR", ".claude")
	case resources.Codex:
		return moved("CODEX_HOME", ".codex")
	case resources.Gemini:
		return filepath.Join(moved("GEMINI_CLI_HOME", ""), ".gemini")
	}
	return filepath.Join(h.Home, ".cursor")
}

// Gate refuses an agent that is in scope here but is not installed.
func (h Host) Gate(r resources.Resource) error {
	if r.Kind != resources.Agent || !r.Scope.HasMachine(h.Machine) {
		return nil
	}
	dir := h.configDir(r.Config.Agent())
	problem := "is not writable"
	if !fsutil.IsFolder(dir) {
		problem = "does not exist"
	} else if fsutil.Writable(dir) {
		return nil
	}
	return fault.New(fault.ConfigInvalid, "%s is not installed here: its folder %s %s", r.Name, dir, problem).
		WithHint("run the agent once, or name its folder with --config-dir")
}
