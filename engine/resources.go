package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
)

// Resources lists the resources of a kind, or of every kind if it is empty. A folder
// in skills/ with a SKILL.md is a skill whether or not it has a document.
func (v *Vault) Resources(ctx context.Context, kind resources.Kind) ([]resources.Resource, error) {
	return read(ctx, v, func(s stores) ([]resources.Resource, error) { return v.list(ctx, s, kind) })
}

func (v *Vault) list(ctx context.Context, s stores, kind resources.Kind) ([]resources.Resource, error) {
	list, err := s.registry.List(ctx, kind)
	if err != nil || kind != "" && kind != resources.Skill {
		return list, err
	}
	registered := map[resources.Ref]bool{}
	for _, resource := range list {
		registered[resource.Ref] = true
	}
	for _, name := range v.skillFolders() {
		if ref := (resources.Ref{Kind: resources.Skill, Name: name}); !registered[ref] {
			if skill, ok := v.droppedSkill(ref); ok {
				list = append(list, skill)
			}
		}
	}
	slices.SortFunc(list, func(a, b resources.Resource) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return list, nil
}

// Resource returns one resource.
func (v *Vault) Resource(ctx context.Context, ref resources.Ref) (resources.Resource, error) {
	last, err := v.lastRun(ctx)
	if err != nil {
		return resources.Resource{}, err
	}
	return read(ctx, v, func(s stores) (resources.Resource, error) {
		s.quarantined = last.Quarantined
		return v.get(ctx, s, ref)
	})
}

func (v *Vault) get(ctx context.Context, s stores, ref resources.Ref) (resources.Resource, error) {
	resource, err := s.registry.Get(ctx, ref)
	if !fault.Is(err, fault.ResourceNotFound) {
		return resource, err
	}
	if quarantined := s.refuseQuarantined(ref.Path()); quarantined != nil {
		return resource, quarantined
	}
	if skill, ok := v.droppedSkill(ref); ok {
		return skill, nil
	}
	return resource, err
}
