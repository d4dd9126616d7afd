package hooks

import (
	"context"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
)

// switchedOff remembers how an agent's memory switch stood before coffer turned it off.
type switchedOff struct {
	Agent    agents.Agent
	Previous *bool
}

func (r *reconciler) memory(ctx context.Context, planned []plannedAgent) {
	placed, err := openLedger[switchedOff](ctx, r.db, memorySwitches)
	if r.failed(err) {
		return
	}
	wanted := map[string]bool{}
	for _, agent := range planned {
		if file := agent.Native.SettingsFile(); agent.DisableMemory && file != "" {
			wanted[file] = true
			r.failed(switchOff(ctx, placed, agent.Native))
		}
	}
	takeBack(ctx, r, placed, func(file string) bool { return wanted[file] }, func(_ string, off switchedOff) error {
		// If it is on, the user has been there since.
		if on, _, err := off.Agent.MemorySwitch(); err != nil || on == nil || *on {
			return err
		}
		return off.Agent.SetMemorySwitch(off.Previous)
	})
}

func switchOff(ctx context.Context, placed *ledger[switchedOff], agent agents.Agent) error {
	on, supported, err := agent.MemorySwitch()
	if err != nil || !supported || on != nil && !*on {
		return err
	}
	if err := placed.note(ctx, agent.SettingsFile(), switchedOff{agent, on}); err != nil {
		return err
	}
	return agent.SetMemorySwitch(new(false))
}
