package hooks

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/resources"
)

type nativeEntry struct {
	agent  agents.Agent
	server agents.Server
	needs  map[string]string
	// hasSecrets says that the entry holds credentials' values.
	hasSecrets bool
}

// write first closes the file to other users, if it is about to get secrets. A new file is private anyway.
func (e nativeEntry) write() error {
	if file := e.agent.ServersFile(); e.hasSecrets && fsutil.Exists(file) {
		if err := os.Chmod(file, 0o600); err != nil {
			return err
		}
	}
	return e.agent.PutServer(e.server)
}

func (h Host) nativeEntries(ctx context.Context, registry Registry, all []resources.Resource, secret func(string) ([]byte, error)) (entries []nativeEntry, err error) {
	for _, agent := range h.plan(all).Agents {
		if !fsutil.Exists(agent.Native.Dir) {
			continue
		}
		existing, err := agent.Native.Servers()
		if err != nil {
			return nil, err
		}
		for _, r := range all {
			if r.Kind != resources.MCPServer || !r.Enabled || !r.Scope.HasAgent(h.Machine, agent.Name) || r.Name == gatewayName {
				continue
			}
			entry, err := nativeEntryOf(ctx, registry, r, secret)
			if err != nil {
				return nil, err
			}
			// The agent's own entry of that name stays, unless it is one that an ejection without secrets wrote.
			i := slices.IndexFunc(existing, func(s agents.Server) bool { return s.Name == r.Name })
			if entry.agent = agent.Native; i < 0 || secret != nil && existing[i].Obstacle != "" && existing[i].Config.Transport.SameEndpoint(entry.server.Config.Transport) {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

func nativeEntryOf(ctx context.Context, registry Registry, r resources.Resource, secret func(string) ([]byte, error)) (nativeEntry, error) {
	entry := nativeEntry{server: agents.Server{Name: r.Name, Config: r.Config.Server(), FromEnv: map[string]string{}}, needs: map[string]string{}}
	disabled, err := registry.Disabled(ctx, r.Name)
	for _, capability := range disabled {
		if capability.Type == resources.Tool {
			entry.server.DisabledTools = append(entry.server.DisabledTools, capability.Key)
		}
	}
	transport := &entry.server.Config.Transport
	if err == nil && secret != nil {
		entry.hasSecrets = len(transport.CredentialRefs) > 0
		*transport, err = WithSecrets(*transport, secret)
	}
	for key, ref := range transport.CredentialRefs {
		variable := key
		if transport.Type == resources.HTTP {
			variable = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(names.Tame(r.Name + "_" + key)))
		}
		entry.server.FromEnv[key], entry.needs[variable] = variable, ref
	}
	transport.CredentialRefs = nil
	return entry, err
}

// WithSecrets returns a transport with each credential's value in its variable or header.
func WithSecrets(t resources.Transport, secret func(ref string) ([]byte, error)) (resources.Transport, error) {
	values := &t.Env
	if t.Type == resources.HTTP {
		values = &t.Headers
	}
	filled := map[string]string{}
	maps.Copy(filled, *values)
	for key, ref := range t.CredentialRefs {
		value, err := secret(ref)
		if err != nil {
			return t, err
		}
		filled[key] = string(value)
	}
	*values, t.CredentialRefs = filled, nil
	return t, nil
}
