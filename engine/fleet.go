package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/engine/internal/merge"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
	"github.com/coffer-sync/coffer/scope"
	"github.com/coffer-sync/coffer/workspace"
)

// Machine finds a machine by its id, its display name if that is unique, or the word "this".
func (v *Vault) Machine(ctx context.Context, who string) (Machine, error) {
	machines, err := v.Machines(ctx)
	if err != nil {
		return Machine{}, err
	}
	return machineNames(machines).find(who)
}

func (n machineNames) find(who string) (Machine, error) {
	if who == "this" {
		return n[0], nil
	}
	for _, matches := range []func(Machine) bool{
		func(m Machine) bool { return strings.EqualFold(m.MachineID, who) },
		func(m Machine) bool { return m.DisplayName == who },
		func(m Machine) bool { return strings.EqualFold(m.DisplayName, who) },
	} {
		if i := slices.IndexFunc(n, matches); i >= 0 && slices.ContainsFunc(n[i+1:], matches) {
			return Machine{}, fault.New(fault.MachineNotFound, "several machines are called %q", who).WithHint("use an id from `coffer machines`, or rename one")
		} else if i >= 0 {
			return n[i], nil
		}
	}
	return Machine{}, fault.New(fault.MachineNotFound, "no machine is called %q", who).WithHint("list them with `coffer machines`; a new one appears after `coffer sync`")
}

// toIDs replaces the names in a scope with ids. What names no machine stays as it is.
func (n machineNames) toIDs(s scope.Scope) scope.Scope {
	if s == nil {
		return nil
	}
	byID := scope.Scope{}
	for who, agents := range s {
		if machine, err := n.find(who); err == nil {
			who = machine.MachineID
		}
		byID[who] = agents
	}
	return byID
}

// ParseScope reads entries of the form MACHINE or MACHINE=AGENT,AGENT. No entries mean no machine.
// An id need not be known yet, but a name must be.
func (v *Vault) ParseScope(ctx context.Context, entries []string) (scope.Scope, error) {
	machines, err := v.Machines(ctx)
	if err != nil {
		return nil, err
	}
	parsed := scope.Scope{}
	for _, entry := range entries {
		who, list, named := strings.Cut(entry, "=")
		if id, err := ulid.ParseStrict(who); err == nil {
			who = id.String()
		} else if who != scope.Any {
			machine, err := machineNames(machines).find(who)
			if err != nil {
				return nil, err
			}
			who = machine.MachineID
		}
		agents := parsed[who]
		agents.Names = append(agents.Names, strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })...)
		slices.Sort(agents.Names)
		if agents.Names = slices.Compact(agents.Names); !named || agents.All || slices.Contains(agents.Names, scope.Any) {
			agents = scope.Agents{All: true}
		}
		parsed[who] = agents
	}
	return parsed, nil
}

// SetScope says where a resource is active. A nil scope is everywhere.
func (v *Vault) SetScope(ctx context.Context, ref resources.Ref, s scope.Scope) (Written, error) {
	return v.Update(ctx, ref, func(d *resources.Document) error {
		d.Scope = s
		return nil
	})
}

// MachineSlice is what should be active on one machine.
type MachineSlice struct {
	Machine Machine `json:"machine"`
	// IntentOnly marks another machine's slice: it follows from the scopes, and nobody has looked at that machine.
	IntentOnly bool `json:"intent_only"`
	scope.Slice
}

// Slice works out a machine's slice from the registry alone.
func (v *Vault) Slice(ctx context.Context, who string) (MachineSlice, error) {
	machine, err := v.Machine(ctx, who)
	if err != nil {
		return MachineSlice{}, err
	}
	all, err := v.intended(ctx, machine)
	return MachineSlice{machine, !machine.IsLocal, resources.Fleet(all).Slice(machine.MachineID)}, err
}

// intended returns the resources as a machine should have them. Another machine has its own
// overrides, and may well have what is quarantined here, such as an agent that only it has installed.
func (v *Vault) intended(ctx context.Context, machine Machine) ([]resources.Resource, error) {
	all, err := v.Resources(ctx, "")
	if err != nil || machine.IsLocal {
		return all, err
	}
	last, err := lastRunRecord.Load(ctx, v.state, lastRun{})
	if err != nil {
		return nil, err
	}
	for _, q := range last.Quarantined {
		ref, _ := resources.RefAt(q.Path)
		if document, found, _ := v.quarantinedDocument(ctx, stores{quarantined: last.Quarantined}, ref); found {
			all = slices.DeleteFunc(all, func(r resources.Resource) bool { return r.Ref == ref })
			all = append(all, resources.Resource{Document: document, SharedConfig: document.Config})
		}
	}
	for i, resource := range all {
		if resource.Kind == resources.Agent { // the one kind whose config bears on a slice
			patch, _ := v.headFile(ctx, resources.OverridePath(machine.MachineID, resource.Ref))
			all[i].Config = resources.Patched(resource.Shared(), patch)
		}
	}
	slices.SortStableFunc(all, func(a, b resources.Resource) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// RemoveMachine drops a retired machine's entry and overrides from the vault, and syncs.
// The report's notes name the resources that were active only there.
func (v *Vault) RemoveMachine(ctx context.Context, who string, opts SyncOptions) (*Report, error) {
	machine, err := v.Machine(ctx, who)
	if err != nil {
		return nil, err
	}
	if machine.IsLocal {
		return nil, fault.New(fault.Usage, "a machine cannot remove itself").WithHint("stop syncing here with `coffer sync config --disable`, then remove it from another machine")
	}
	all, err := v.intended(ctx, machine)
	if err != nil {
		return nil, err
	}
	report, err := v.sync(ctx, request{SyncOptions: opts, amend: func(_ context.Context, rules merge.Rules, head workspace.ID) (string, []workspace.Edit, error) {
		edits, err := area.WithoutMachine(rules.Repo, head, machine.MachineID)
		return "Remove machine " + machine.DisplayName, edits, err
	}})
	if err == nil {
		report.Notes = append(report.Notes, "removed machine "+machine.DisplayName+"; it returns if it syncs again")
	}
	for _, resource := range all {
		if err == nil && resource.Scope.OnlyOn(machine.MachineID) {
			report.Notes = append(report.Notes, resource.String()+" was scoped only to "+machine.DisplayName+", and is now active nowhere: coffer scope set "+resource.String()+" MACHINE")
		}
	}
	return report, err
}
