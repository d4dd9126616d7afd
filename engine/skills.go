package engine

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/coffer-sync/coffer/hooks"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/resources"
)

func (v *Vault) skillFolders() (folders []string) {
	entries, _ := os.ReadDir(v.path("skills")) // a missing tree has none, and a run reports it
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			folders = append(folders, entry.Name())
		}
	}
	return folders
}

// droppedSkill returns the resource that a skill's folder stands for while it has no document.
func (v *Vault) droppedSkill(ref resources.Ref) (resources.Resource, bool) {
	if ref.Kind != resources.Skill || names.Check(ref.Name) != nil {
		return resources.Resource{}, false
	}
	skill, err := hooks.ReadSkill(v.path("skills", ref.Name))
	document := resources.Document{Ref: ref, Enabled: true, Config: resources.NewConfig(skill)}
	return resources.Resource{Document: document, SharedConfig: document.Config}, err == nil
}

// AddSkill copies a folder with a SKILL.md into the vault, unless it is there already, and registers it under the folder's name.
func (v *Vault) AddSkill(ctx context.Context, dir string) (written Written, err error) {
	if dir, err = filepath.Abs(v.expandTilde(dir)); err != nil {
		return written, err
	}
	skill, err := hooks.ReadSkill(dir)
	if err != nil {
		return written, err
	}
	ref := resources.Ref{Kind: resources.Skill, Name: filepath.Base(dir)}
	target := v.path("skills", ref.Name)
	err = v.write(ctx, func(s stores) (err error) {
		if written, err = v.add(ctx, s, resources.Document{Ref: ref, Enabled: true, Config: resources.NewConfig(skill)}); err != nil {
			return err
		}
		if fsutil.Resolve(dir) == fsutil.Resolve(target) {
			return nil
		}
		if fsutil.Exists(target) {
			return fault.New(fault.ResourceExists, "%s already exists", target).WithHint("edit it there, or first: coffer skill rm %s", ref.Name)
		}
		if err := v.ensureTree(ctx, "skills"); err != nil {
			return err
		}
		return fsutil.CopyWhole(dir, target)
	})
	return written, err
}

// retireSkill moves a skill's folder out of the tree. It may hold what no run has seen, so it is not deleted.
func (v *Vault) retireSkill(name string) (string, error) {
	if _, err := os.Lstat(v.path("skills", name)); os.IsNotExist(err) {
		return "", nil
	}
	aside := v.path(recoveredFolder, "skill-"+name+"-"+strconv.FormatInt(v.opts.Now().UnixNano(), 10))
	return aside, fsutil.Move(v.path("skills", name), aside)
}
