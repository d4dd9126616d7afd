package hooks

import (
	"context"
	"fmt"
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
	taken := variables{}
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
			entry, err := nativeEntryOf(ctx, registry, r, secret, taken)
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

func nativeEntryOf(ctx context.Context, registry Registry, r resources.Resource, secret func(string) ([]byte, error), taken variables) (nativeEntry, error) {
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
	for _, key := range slices.Sorted(maps.Keys(transport.CredentialRefs)) {
		ref := transport.CredentialRefs[key]
		variable := taken.choose(r.Name, transport.Type, key, ref)
		entry.server.FromEnv[key], entry.needs[variable] = variable, ref
	}
	transport.CredentialRefs = nil
	return entry, err
}

// variables maps each variable to its credential. All of an agent's servers see one environment,
// so two that shared a variable would get each other's secret.
type variables map[string]string

// choose keeps a stdio server's own variable if that is free. A header, or one that is taken, gets the server's name in front.
func (v variables) choose(server, transport, key, ref string) string {
	if transport == resources.Stdio && v.claim(key, ref) {
		return key
	}
	ofServer := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(names.Tame(server + "_" + key)))
	variable := ofServer
	for n := 2; !v.claim(variable, ref); n++ {
		variable = fmt.Sprintf("%s_%d", ofServer, n)
	}
	return variable
}

func (v variables) claim(name, ref string) bool {
	if v[name] == "" {
		v[name] = ref
	}
	return v[name] == ref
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
