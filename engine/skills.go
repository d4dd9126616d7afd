package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/coffer-sync/coffer/engine/internal/state"
	"github.com/coffer-sync/coffer/hooks"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/resources"
)

// removedRecord lists the folders that commands have taken out of the trees since the last export.
const removedRecord = state.Record[[]string]("removed")

func (v *Vault) noteRemoved(ctx context.Context, folder string) error {
	_, err := removedRecord.Update(ctx, v.state, nil, func(folders *[]string) error {
		*folders = append(*folders, folder)
		return nil
	})
	return err
}

func (v *Vault) forgetRemoved(ctx context.Context, exported []string) error {
	if len(exported) == 0 {
		return nil
	}
	_, err := removedRecord.Update(ctx, v.state, nil, func(folders *[]string) error {
		*folders = slices.DeleteFunc(*folders, func(folder string) bool { return slices.Contains(exported, folder) })
		return nil
	})
	return err
}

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

// ensureTree makes a tree's root, unless it has synced files and so may just be unmounted.
func (v *Vault) ensureTree(ctx context.Context, tree string) error {
	if _, err := os.Stat(v.path(tree)); err == nil {
		return nil
	}
	position, err := v.state.Position(ctx)
	if err != nil {
		return err
	}
	repo := v.openWorkspace()
	defer repo.Close()
	if base, err := position.Base(repo); err == nil {
		if folder, _ := repo.Folder(base, tree); !folder.IsZero() {
			return fault.New(fault.Conflict, "%s is missing, though it has synced files", v.path(tree)).WithHint("mount it, or get it back: coffer sync restore %s", tree)
		}
	}
	return os.Mkdir(v.path(tree), 0o700)
}

// retireSkill moves a skill's folder out of the tree. It may hold what no run has seen, so it is not deleted.
func (v *Vault) retireSkill(name string) (string, error) {
	if _, err := os.Lstat(v.path("skills", name)); os.IsNotExist(err) {
		return "", nil
	}
	aside := v.path(recoveredFolder, "skill-"+name+"-"+strconv.FormatInt(v.opts.Now().UnixNano(), 10))
	return aside, fsutil.Move(v.path("skills", name), aside)
}
