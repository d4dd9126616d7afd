package agents

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
)

func (a Agent) serversKey() string {
	if a.Type == resources.Codex {
		return "mcp_servers"
	}
	return "mcpServers"
}

// Servers returns the agent's user-level servers, sorted by name.
func (a Agent) Servers() ([]Server, error) {
	doc, err := a.read(a.ServersFile())
	if err != nil {
		return nil, err
	}
	entries, err := tableAt(doc, a.serversKey())
	if err != nil {
		return nil, fault.New(fault.ConfigInvalid, "%s is left alone: %w", a.ServersFile(), err)
	}
	var servers []Server
	signedIn, switchedOff := a.signedIn(), a.switchedOff(doc)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s := a.decode(name, entries[name])
		s.Disabled = s.Disabled || switchedOff(name)
		if s.Config.Transport.Type == resources.HTTP && slices.Contains(signedIn, name) {
			s.Obstacle = usesOAuth
		}
		servers = append(servers, s)
	}
	return servers, nil
}

// switchedOff tests a name against the lists that Gemini CLI keeps outside a server's entry.
func (a Agent) switchedOff(settings document) func(name string) bool {
	if a.Type != resources.Gemini {
		return func(string) bool { return false }
	}
	allowed, excluded := texts(settings.get("mcp", "allowed")), texts(settings.get("mcp", "excluded"))
	switches, err := a.read(filepath.Join(a.Dir, "mcp-server-enablement.json"))
	return func(name string) bool {
		return slices.Contains(excluded, name) || len(allowed) > 0 && !slices.Contains(allowed, name) ||
			err == nil && switches.get(name, "enabled") == false
	}
}

// PutServer adds a server or brings its entry up to date. Whatever s leaves unset stays as
// the user has it: further variables and headers, timeouts, and being switched off.
//
// If the agent has no way to say what s means, the error matches errors.ErrUnsupported.
// Timeouts and disabled tools are the exception: they are left out where there is no key for them.
func (a Agent) PutServer(s Server) error {
	if err := a.checkExpressible(s); err != nil {
		return err
	}
	return a.edit(a.ServersFile(), func(e *editor) {
		old, _ := e.get(a.serversKey(), s.Name).(table)
		e.put(a.encode(s, old), a.serversKey(), s.Name)
		if s.Disabled && a.Type == resources.Gemini && !a.switchedOff(e)(s.Name) {
			e.put(append(texts(e.get("mcp", "excluded")), s.Name), "mcp", "excluded")
		}
	})
}

// RemoveServers removes those of the named servers that are there, in one write.
func (a Agent) RemoveServers(names ...string) error {
	return a.edit(a.ServersFile(), func(e *editor) {
		for _, name := range names {
			e.put(nil, a.serversKey(), name)
		}
	})
}
