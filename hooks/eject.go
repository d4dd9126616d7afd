package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/sqlite"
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
			e.Notices = append(e.Notices, fmt.Sprintf("%v; add --with-secrets, or add it by hand from: coffer resource show mcp_server:%s", err, entry.server.Name))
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
			switch target := placed.entries[path]; {
			case inspect(path, target) != linked:
			case fsutil.Exists(target):
				e.Copies = append(e.Copies, path)
			default:
				e.Notices = append(e.Notices, fmt.Sprintf("the link %s is removed, as its file in the vault is gone; to get that back: coffer sync restore %s", path, shellescape.Quote(target)))
			}
		}
	}
	return nil
}
