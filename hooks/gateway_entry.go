package hooks

import (
	"context"
	"slices"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
	"github.com/coffer-sync/coffer/resources"
)

// gatewayName is the one server that coffer adds to an agent's config.
const gatewayName = "coffer"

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
