package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/scope"
)

// fleet is the machines as Machines lists them, this one first.
type fleet []Machine

func (v *Vault) fleet(ctx context.Context) (fleet, error) { return v.Machines(ctx) }

// Machine finds a machine by its id, its display name if that is unique, or the word "this".
func (v *Vault) Machine(ctx context.Context, who string) (Machine, error) {
	machines, err := v.fleet(ctx)
	if err != nil {
		return Machine{}, err
	}
	return machines.find(who)
}

func (f fleet) find(who string) (Machine, error) {
	if who == "this" {
		return f[0], nil
	}
	for _, matches := range []func(Machine) bool{
		func(m Machine) bool { return strings.EqualFold(m.MachineID, who) },
		func(m Machine) bool { return m.DisplayName == who },
		func(m Machine) bool { return strings.EqualFold(m.DisplayName, who) },
	} {
		if i := slices.IndexFunc(f, matches); i >= 0 && slices.ContainsFunc(f[i+1:], matches) {
			return Machine{}, fault.New(fault.MachineNotFound, "several machines are called %q", who).WithHint("use an id from `coffer machines`, or rename one")
		} else if i >= 0 {
			return f[i], nil
		}
	}
	return Machine{}, fault.New(fault.MachineNotFound, "no machine is called %q", who).WithHint("list them with `coffer machines`; a new one appears after `coffer sync`")
}

// toIDs replaces the names in a scope with ids. What names no machine stays as it is.
func (f fleet) toIDs(s scope.Scope) scope.Scope {
	if s == nil {
		return nil
	}
	byID := scope.Scope{}
	for who, agents := range s {
		if machine, err := f.find(who); err == nil {
			who = machine.MachineID
		}
		byID[who] = agents
	}
	return byID
}

// nameOr returns the display name of the machine with this id, or else fallback.
func (f fleet) nameOr(id, fallback string) string {
	if i := slices.IndexFunc(f, func(m Machine) bool { return m.MachineID == id }); i >= 0 {
		return f[i].DisplayName
	}
	return fallback
}
