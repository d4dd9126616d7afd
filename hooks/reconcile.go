package hooks

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/coffer-sync/coffer/internal/sqlite"
)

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
