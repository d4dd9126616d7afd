package engine

import (
	"context"

	"github.com/coffer-sync/coffer/engine/internal/history"
)

// EachVersionSince calls visit with the versions that git has seen at path after the given one,
// unless they are over maxBytes. Whatever the file is now, it continues them. A vault without a remote has none.
func (v *Vault) EachVersionSince(ctx context.Context, path, version string, maxBytes int64, visit func(content []byte)) error {
	return v.withAnyPast(ctx, func(past history.Past) error {
		ids, err := past.VersionsSince(path, version)
		for _, id := range ids {
			if content, err := past.Repo.ReadFile(id, maxBytes); err == nil {
				visit(content)
			}
		}
		return err
	})
}

// GitMark names how far git's history has come, for WithInterimVersions.
func (v *Vault) GitMark(ctx context.Context) (string, error) {
	position, err := v.state.Position(ctx)
	if err != nil || position.Head.IsZero() {
		return "", err
	}
	return position.Head.String(), nil
}

// WithInterimVersions calls look with what git has seen written or removed since a mark, if anything. They can be read only during the call.
func (v *Vault) WithInterimVersions(ctx context.Context, mark string, look func([]InterimVersion)) error {
	if mark == "" {
		return nil
	}
	return v.withAnyPast(ctx, func(past history.Past) error {
		interims, err := past.Interims(mark)
		if len(interims) > 0 {
			look(interims)
		}
		return err
	})
}
