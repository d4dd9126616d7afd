package engine

import (
	"context"

	"github.com/coffer-sync/coffer/resources"
)

// Overrides lists this machine's patches.
func (v *Vault) Overrides(ctx context.Context) ([]resources.Override, error) {
	return read(ctx, v, func(s stores) ([]resources.Override, error) { return s.registry.Overrides(ctx) })
}

// SetOverride replaces this machine's RFC 7386 patch, in JSON or YAML, of a resource's config.
// The resource may be quarantined: the next run then tries it with the patch.
func (v *Vault) SetOverride(ctx context.Context, ref resources.Ref, patch []byte) (override resources.Override, err error) {
	if err := v.refuseKey(ctx, string(patch)); err != nil {
		return override, err
	}
	err = v.write(ctx, func(s stores) error {
		shared, found, err := v.quarantinedDocument(ctx, s, ref)
		if err == nil && !found {
			var resource resources.Resource
			resource, err = v.get(ctx, s, ref)
			shared = resource.Shared()
		}
		if err == nil {
			override, err = s.registry.SetOverride(ctx, shared, patch)
		}
		return err
	})
	return override, err
}

// UnsetOverride drops this machine's patch of a resource.
func (v *Vault) UnsetOverride(ctx context.Context, ref resources.Ref) error {
	return v.write(ctx, func(s stores) error { return s.registry.UnsetOverride(ctx, ref) })
}
