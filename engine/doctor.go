package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/coffer-sync/coffer/hooks"
	"github.com/coffer-sync/coffer/internal/fault"
)

// Level is how much a Finding matters.
type Level string

// The levels.
const (
	Fine    Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the result of one check. Unless it is Fine, it says how to fix it.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// examination collects the findings of the check that is under way.
type examination struct {
	*Vault
	config    Config
	check     string
	findings  []Finding
	linkFlaws []hooks.Flaw // found along with the agents'
	examined  bool         // that search came to its end
}

func (e *examination) note(level Level, fix, format string, args ...any) {
	e.findings = append(e.findings, Finding{e.check, level, fmt.Sprintf(format, args...), fix})
}

// FindingOf presents an error as a Problem.
func FindingOf(check string, err error) Finding {
	failure := fault.From(err)
	if failure.Hint == "" {
		failure.Hint = "mend that, then run: coffer doctor"
	}
	return Finding{check, Problem, failure.Message, failure.Hint}
}

// Doctor checks everything that sync depends on. It changes nothing; what is safe to mend, a run mends.
func (v *Vault) Doctor(ctx context.Context) ([]Finding, error) {
	config, err := v.Config(ctx)
	if err != nil {
		return []Finding{FindingOf("database", err)}, ctx.Err()
	}
	e := &examination{Vault: v, config: config}
	for _, check := range []struct {
		name string
		// run returns what to say if it has found nothing.
		run func(context.Context) (fine string, err error)
	}{
		{"git", e.git}, {"remote", e.remote}, {"workspace", e.workspace}, {"database", e.database}, {"sync", e.lastSync}, {"key", e.key},
		{"permissions", e.permissions}, {"clock", e.clock}, {"watcher", e.watcher}, {"machine", e.machine}, {"agents", e.agents}, {"links", e.links},
	} {
		e.check = check.name
		fine, err := check.run(ctx)
		if err != nil {
			e.findings = append(e.findings, FindingOf(check.name, err))
		} else if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == check.name }) {
			e.note(Fine, "", "%s", fine)
		}
	}
	return e.findings, ctx.Err()
}
