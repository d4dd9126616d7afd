package hooks

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
	"github.com/coffer-sync/coffer/internal/sqlite"
	"github.com/coffer-sync/coffer/resources"
)

// gatewayName is the one server that coffer adds to an agent's config.
const gatewayName = "coffer"

// Outcome is what a reconciliation could not put right. One failure does not stop the rest.
type Outcome struct {
	// Notices are things that only the user can settle.
	Notices []string
	// Failures are tried again by the next reconciliation.
	Failures []error
}

type reconciler struct {
	Host
	Outcome
	db sqlite.Querier
	// keepCopies turns the skills that are taken back into real folders.
	keepCopies bool
}

// Reconcile makes this machine's agents, skills and links agree with the resources as they are now.
// It changes only what coffer put there, and leaves alone whatever is already right.
func (h Host) Reconcile(ctx context.Context, registry Registry) Outcome {
	r := &reconciler{Host: h, db: registry.DB}
	if ejected, err := Ejected(ctx, registry.DB); r.failed(err) || ejected {
		return r.Outcome
	}
	if p, err := h.currentPlan(ctx, registry); !r.failed(err) {
		r.apply(ctx, p)
	}
	return r.Outcome
}

func (r *reconciler) apply(ctx context.Context, p plan) {
	p.Agents = slices.DeleteFunc(slices.Clone(p.Agents), func(agent plannedAgent) bool {
		_, err := os.Stat(agent.Native.Dir)
		if err != nil {
			r.notice("the folder of agent %s, %s, has vanished; reinstall it, or: coffer agent rm %s", agent.Name, agent.Native.Dir, agent.Name)
		}
		return err != nil
	})
	r.gateways(ctx, p.Agents)
	r.memory(ctx, p.Agents)
	r.skills(ctx, p.Agents)
	r.links(ctx, p)
}

func (r *reconciler) notice(format string, args ...any) {
	r.Notices = append(r.Notices, fmt.Sprintf(format, args...))
}

func (r *reconciler) failed(err error) bool {
	if err != nil {
		r.Failures = append(r.Failures, err)
	}
	return err != nil
}

// takeBack undoes each entry of a ledger that is not wanted, and drops it.
func takeBack[T any](ctx context.Context, r *reconciler, l *ledger[T], wanted func(path string) bool, undo func(path string, detail T) error) {
	for _, path := range slices.Sorted(maps.Keys(l.entries)) {
		if !wanted(path) && !r.failed(undo(path, l.entries[path])) {
			r.failed(l.drop(ctx, path))
		}
	}
}

func (r *reconciler) gateways(ctx context.Context, planned []plannedAgent) {
	placed, err := openLedger[agents.Agent](ctx, r.db, gatewayEntries)
	if r.failed(err) {
		return
	}
	served := map[string]bool{}
	for _, agent := range planned {
		if file := agent.Native.ServersFile(); !served[file] {
			served[file] = true
			r.failed(r.placeGateway(ctx, placed, agent))
		}
	}
	takeBack(ctx, r, placed, func(file string) bool { return served[file] }, func(_ string, agent agents.Agent) error {
		if entry, err := gatewayEntry(agent); err != nil || entry == nil || !isGateway(*entry) {
			return err
		}
		return agent.RemoveServers(gatewayName)
	})
}

func (r *reconciler) placeGateway(ctx context.Context, placed *ledger[agents.Agent], agent plannedAgent) error {
	existing, err := gatewayEntry(agent.Native)
	if err != nil {
		return err
	}
	if existing != nil && !isGateway(*existing) {
		r.notice("%s has a server called %s that is not coffer's; rename it, so that %s gets the vault's servers", agent.Native.ServersFile(), gatewayName, agent.Name)
		return nil
	}
	if err := placed.note(ctx, agent.Native.ServersFile(), agent.Native); err != nil {
		return err
	}
	// The vault is named outright, because some agents pass on hardly any environment.
	transport := resources.Transport{Type: resources.Stdio, Command: r.Executable, Args: []string{"mcp", "serve", "--agent", agent.Name, "--vault", r.Vault}}
	if existing != nil && existing.Config.Transport.SameEndpoint(transport) {
		return nil
	}
	return agent.Native.PutServer(agents.Server{Name: gatewayName, Config: resources.ServerConfig{Transport: transport}})
}

func gatewayEntry(agent agents.Agent) (*agents.Server, error) {
	servers, err := agent.Servers()
	if i := slices.IndexFunc(servers, func(s agents.Server) bool { return s.Name == gatewayName }); i >= 0 {
		return &servers[i], err
	}
	return nil, err
}

func isGateway(server agents.Server) bool {
	args := server.Config.Transport.Args
	return server.Name == gatewayName && len(args) >= 2 && args[0] == "mcp" && args[1] == "serve"
}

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
