package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/sqlite"
	"github.com/coffer-sync/coffer/resources"
)

// Ejected reports whether this machine's agents have been handed back, and are left alone.
func Ejected(ctx context.Context, db sqlite.Querier) (bool, error) {
	flag, err := openLedger[bool](ctx, db, ejection)
	return err == nil && flag.has(""), err
}

// Resume lets coffer manage this machine's agents again.
func Resume(ctx context.Context, db sqlite.Querier) error {
	flag, err := openLedger[bool](ctx, db, ejection)
	if err != nil {
		return err
	}
	return flag.drop(ctx, "")
}

// Ejection is what Eject did.
type Ejection struct {
	Servers []ReturnedServer `json:"servers"`
	// Copies lists the links that are now real files and folders.
	Copies  []string `json:"copies"`
	Outcome `json:"-"`
}

// ReturnedServer is a server that is in an agent's own config again.
type ReturnedServer struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Needs maps each environment variable that the agent must now be given to the credential that has its value.
	Needs map[string]string `json:"needs"`
}

// Eject makes this machine's agents work without coffer. secret decrypts a credential;
// if it is nil, the native entries take their secrets from the environment instead.
func (h Host) Eject(ctx context.Context, registry Registry, secret func(ref string) ([]byte, error)) (Ejection, error) {
	result := Ejection{Servers: []ReturnedServer{}, Copies: []string{}}
	all, err := registry.usable(ctx)
	if err != nil {
		return result, err
	}
	// Nothing is written until every entry is known, so a locked credential changes nothing.
	entries, err := h.nativeEntries(ctx, registry, all, secret)
	if err != nil {
		return result, err
	}
	if err := result.returnServers(entries); err != nil {
		return result, err
	}
	if err := result.listLinks(ctx, registry.DB); err != nil {
		return result, err
	}
	flag, err := openLedger[bool](ctx, registry.DB, ejection)
	if err == nil {
		err = flag.note(ctx, "", true)
	}
	if err != nil {
		return result, err
	}
	r := &reconciler{Host: h, db: registry.DB, keepCopies: true}
	r.apply(ctx, plan{})
	result.Failures = r.Failures
	return result, nil
}

// returnServers passes over a server that an agent has no way to describe, or nobody could ever eject.
func (e *Ejection) returnServers(entries []nativeEntry) error {
	for _, entry := range entries {
		switch err := entry.write(); {
		case errors.Is(err, errors.ErrUnsupported):
			e.Notices = append(e.Notices, fmt.Sprintf("%v; to add it by hand, see: coffer resource show mcp_server:%s", err, entry.server.Name))
		case err != nil:
			return err
		default:
			e.Servers = append(e.Servers, ReturnedServer{entry.server.Name, entry.agent.ServersFile(), entry.needs})
		}
	}
	return nil
}

func (e *Ejection) listLinks(ctx context.Context, db sqlite.Querier) error {
	for _, kind := range []string{skillLinks, vaultLinks} {
		placed, err := openLedger[string](ctx, db, kind)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(placed.entries)) {
			if inspect(path, placed.entries[path]) == linked {
				e.Copies = append(e.Copies, path)
			}
		}
	}
	return nil
}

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
