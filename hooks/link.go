package hooks

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/sqlite"
	"github.com/coffer-sync/coffer/resources"
)

// slugToken stands in a link's path for the home folder as Claude Code spells it in the
// name of a project's folder, so that ~/code/app is the same project under any home.
const slugToken = "${HOME_SLUG}"

// slug is Claude Code's folder name for a path: a dash for each UTF-16 unit that is not a letter or digit.
func slug(path string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(path)) {
		if c := rune(unit); 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			out.WriteRune(c)
		} else {
			out.WriteByte('-')
		}
	}
	return out.String()
}

// LinkEnds returns where a link appears on this machine, and what it points to.
func (h Host) LinkEnds(link resources.LinkConfig) (path, target string) {
	path = strings.ReplaceAll(link.Path, slugToken, slug(filepath.Clean(h.Home)))
	return filepath.Clean(path), filepath.Join(h.Vault, filepath.FromSlash(link.Target))
}

// projectKey returns the rest of a project folder's name after the home, and whether it begins with the home.
func (h Host) projectKey(folder string) (string, bool) {
	rest, ok := strings.CutPrefix(folder, slug(filepath.Clean(h.Home)))
	return rest, ok && (rest == "" || rest[0] == '-')
}

// NewLink returns the document that links path to a vault path. Its name is the same on
// every machine, and is none of those in taken.
func (h Host) NewLink(path, target string, taken func(name string) bool) resources.Document {
	parts := strings.Split(filepath.ToSlash(path), "/")
	for i := 1; i < len(parts); i++ {
		if rest, inHome := h.projectKey(parts[i]); inHome && parts[i-1] == "projects" {
			parts[i] = slugToken + rest
		}
	}
	portable := strings.Join(parts, "/")
	inHome := strings.TrimPrefix(portable, filepath.ToSlash(filepath.Clean(h.Home))+"/")
	name := names.Tame(strings.NewReplacer(slugToken+"-", "", slugToken, "home").Replace(inHome))
	if sum := sha256.Sum256([]byte(inHome)); len(name) == names.MaxLength || names.Check(name) != nil || taken(name) {
		name = name[:min(len(name), names.MaxLength-9)] + "-" + hex.EncodeToString(sum[:4])
	}
	config := resources.NewConfig(resources.LinkConfig{Path: portable, Target: target})
	return resources.Document{Ref: resources.Ref{Kind: resources.Link, Name: name}, Enabled: true, Config: config}
}

// AgreeToLink records that this machine's user wants a link at path, wherever that is.
func AgreeToLink(ctx context.Context, db sqlite.Querier, path, target string) error {
	placed, err := openLedger[string](ctx, db, vaultLinks)
	if err != nil {
		return err
	}
	return placed.note(ctx, path, target)
}

// LinkObstacle says why path can never be a link into the vault, or nothing.
func (h Host) LinkObstacle(path string) string {
	if h.inVault(filepath.Dir(path)) {
		return "it is already inside the vault"
	}
	place := filepath.Join(fsutil.Resolve(filepath.Dir(path)), filepath.Base(path))
	if fsutil.Within(fsutil.Resolve(h.Vault), place) {
		return "the vault is inside it"
	}
	for _, agentType := range resources.AgentTypes() {
		agent := h.native(resources.AgentConfig{Type: agentType})
		// An agent's folder holds its sign-in, and its list of servers names this machine's paths.
		if fsutil.Within(fsutil.Resolve(agent.Dir), place) || fsutil.Resolve(agent.ServersFile()) == place {
			return "it may hold the secrets of " + agentType.DefaultName() + ", which would sync unencrypted"
		}
	}
	return ""
}

func (h Host) inVault(path string) bool {
	return slices.ContainsFunc(append(names.Trees(), ""), func(tree string) bool {
		return fsutil.Within(fsutil.Resolve(path), fsutil.Resolve(filepath.Join(h.Vault, tree)))
	})
}
