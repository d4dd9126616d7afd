package agents

import "errors"

// Servers lists the user-level servers.
func (a Agent) Servers() ([]Server, error) { return nil, errors.ErrUnsupported }

// PutServer adds or replaces a server.
func (a Agent) PutServer(Server) error { return errors.ErrUnsupported }

// RemoveServers removes servers.
func (a Agent) RemoveServers(...string) error { return errors.ErrUnsupported }

// MemorySwitch reads the memory switch.
func (a Agent) MemorySwitch() (value *bool, supported bool, err error) {
	return nil, false, errors.ErrUnsupported
}

// SetMemorySwitch sets the memory switch.
func (a Agent) SetMemorySwitch(*bool) error { return errors.ErrUnsupported }

// PermissionRules lists the rules that name a server's tools.
func (a Agent) PermissionRules(string) ([]Rule, error) { return nil, errors.ErrUnsupported }

// ToolName spells a tool as permission rules do.
func (a Agent) ToolName(server, tool string) string { return "mcp__" + server + "__" + tool }
