package engine

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/coffer-sync/coffer/engine/internal/area"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/workspace"
)

// settleRemote makes a local path independent of the folder in which it was typed.
func (v *Vault) settleRemote(url string) (string, error) {
	url = strings.TrimSpace(url)
	if err := (workspace.Remote{URL: url, Branch: defaultConfig.Branch}).Check(); err != nil {
		return "", err
	}
	path, isLocal := workspace.LocalPath(url)
	if !isLocal {
		return url, nil
	}
	absolute, err := filepath.Abs(v.expandTilde(path))
	if err != nil {
		return "", err
	}
	for _, folder := range append([]string{"sync"}, trees...) {
		if area.Within(filepath.ToSlash(absolute), filepath.ToSlash(v.path(folder))) {
			return "", fault.New(fault.ConfigInvalid, "the remote cannot be inside %s", v.path(folder)).WithHint("choose a path outside the vault, such as ~/vault.git")
		}
	}
	if path != url {
		return url, nil // a file:// URL
	}
	return absolute, nil
}

func (v *Vault) reach(ctx context.Context, remote workspace.Remote, create bool) error {
	if create {
		if err := workspace.CreateRemote(ctx, v.opts.Env, remote); err != nil {
			return err
		}
	}
	_, err := workspace.Probe(ctx, v.opts.Env, remote)
	return err
}

// CheckRemote tries the remote with the environment env, such as a service's.
func (v *Vault) CheckRemote(ctx context.Context, env []string) error {
	config, err := v.Config(ctx)
	if err == nil && config.Remote == "" {
		err = errNoRemote()
	}
	if err == nil {
		_, err = workspace.Probe(ctx, env, config.remote())
	}
	return err
}
