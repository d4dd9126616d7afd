package agents

import (
	"errors"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
)

func (a Agent) memoryKey() []string {
	switch a.Type {
	case resources.ClaudeCode:
		return []string{"autoMemoryEnabled"}
	case resources.Codex:
		return []string{"features", "memories"}
	case resources.Gemini:
		return []string{"experimental", "autoMemory"}
	}
	return nil
}

// MemorySwitch reports whether the agent's own memory is on. The value is nil if the key is not set.
func (a Agent) MemorySwitch() (value *bool, supported bool, err error) {
	key := a.memoryKey()
	if key == nil {
		return nil, false, nil
	}
	doc, err := a.read(a.SettingsFile())
	if err == nil && convert(doc.get(key...), &value) != nil {
		return nil, true, fault.New(fault.ConfigInvalid, "%s in %s is neither true nor false", strings.Join(key, "."), a.SettingsFile())
	}
	return value, true, err
}

// SetMemorySwitch turns the agent's own memory on or off. Nil removes the key.
func (a Agent) SetMemorySwitch(value *bool) error {
	key := a.memoryKey()
	switch {
	case key == nil && value == nil:
		return nil
	case key == nil:
		return fault.New(fault.ConfigInvalid, "%s has no setting for its memory", a.Type.DefaultName()).Because(errors.ErrUnsupported)
	case value == nil:
		return a.edit(a.SettingsFile(), func(e *editor) { e.put(nil, key...) })
	}
	return a.edit(a.SettingsFile(), func(e *editor) { e.put(*value, key...) })
}
