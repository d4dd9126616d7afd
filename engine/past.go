package engine

import (
	"context"
	"errors"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/engine/internal/history"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/workspace"
)

// withPast lets look read the history as of the last run.
func (v *Vault) withPast(ctx context.Context, look func(history.Past) error) error {
	config, err := v.Config(ctx)
	if err != nil {
		return err
	}
	if config.Remote == "" {
		return errNoRemote()
	}
	position, err := v.state.Position(ctx)
	if err != nil {
		return err
	}
	repo := v.openWorkspace()
	defer repo.Close()
	areas, err := v.areas(ctx, repo, areaOptions{readOnly: true})
	if err != nil {
		return err
	}
	past, err := pastOf(repo, areas, position.Head)
	if err == nil {
		err = look(past)
	}
	if errors.Is(err, workspace.ErrDamaged) {
		return fault.New(fault.GitFailed, "%w", err).WithHint("a run mends it: coffer sync")
	}
	return err
}

func pastOf(repo *workspace.Repo, areas area.Set, head workspace.ID) (history.Past, error) {
	kept, err := repo.Kept()
	return history.Past{Repo: repo, Areas: areas, Heads: append([]workspace.ID{head}, kept...)}, err
}

// withAnyPast takes a vault without a remote for one without a past.
func (v *Vault) withAnyPast(ctx context.Context, look func(history.Past) error) error {
	if err := v.withPast(ctx, look); !fault.Is(err, fault.NotConfigured) {
		return err
	}
	return nil
}
