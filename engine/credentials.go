package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/credentials"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/lazy"
)

// Credential describes a credential without its value.
type Credential struct {
	credentials.Info
	// UsedBy lists the resources that name it on this machine.
	UsedBy []string `json:"used_by"`
}

// Credentials lists the credentials.
func (v *Vault) Credentials(ctx context.Context) ([]Credential, error) {
	return read(ctx, v, func(s stores) ([]Credential, error) {
		users, err := credentialUsers(ctx, s)
		if err != nil {
			return nil, err
		}
		infos, err := s.credentials.List(ctx)
		list := make([]Credential, len(infos))
		for i, info := range infos {
			list[i] = Credential{info, listOf(users[info.Ref])}
		}
		return list, err
	})
}

func credentialUsers(ctx context.Context, s stores) (map[string][]string, error) {
	all, err := s.registry.List(ctx, "")
	users := map[string][]string{}
	for _, resource := range all {
		for _, ref := range resource.Config.CredentialRefs() {
			users[ref] = slices.Compact(append(users[ref], resource.String()))
		}
	}
	return users, err
}

func (v *Vault) lockedRefs(ctx context.Context) ([]string, error) {
	infos, err := credentials.Store{DB: v.db, Keeper: v.keeper()}.List(ctx)
	locked := []string{}
	for _, info := range infos {
		if info.Locked {
			locked = append(locked, info.Ref)
		}
	}
	return locked, err
}

// Secret decrypts a credential.
func (v *Vault) Secret(ctx context.Context, ref string) ([]byte, error) {
	return read(ctx, v, func(s stores) ([]byte, error) { return s.credentials.Get(ctx, ref) })
}

// SetSecret encrypts and stores a credential. The first one makes the master key.
func (v *Vault) SetSecret(ctx context.Context, ref string, value []byte) error {
	return v.write(ctx, func(s stores) error { return s.credentials.Set(ctx, ref, value) })
}

// RemoveSecret deletes a credential on every machine, and returns the resources that still name it.
func (v *Vault) RemoveSecret(ctx context.Context, ref string) (usedBy []string, err error) {
	err = v.write(ctx, func(s stores) error {
		token, _ := credentials.Paths(ref)
		if err := s.refuseQuarantined(token); err != nil {
			return fault.From(err).WithHint("replace it first: coffer credentials set %s", ref)
		}
		users, err := credentialUsers(ctx, s)
		if usedBy = listOf(users[ref]); err != nil {
			return err
		}
		return s.credentials.Remove(ctx, ref)
	})
	return usedBy, err
}

// KeyFingerprint identifies the master key. It is empty if this machine has none.
func (v *Vault) KeyFingerprint() string { return v.keeper().Fingerprint() }

// ExportKey returns the master key, and makes one if the vault needs no other.
func (v *Vault) ExportKey(ctx context.Context) (text string, err error) {
	err = v.write(ctx, func(s stores) error {
		key, err := s.credentials.EnsureKey(ctx)
		if err == nil {
			text = key.Text()
		}
		return err
	})
	return text, err
}

// ImportKey installs a master key. A different old one is backed up, and what it opened is encrypted anew.
func (v *Vault) ImportKey(ctx context.Context, content []byte) (result credentials.Rekeyed, err error) {
	key, err := credentials.ParseKey(content)
	if err != nil {
		return result, err
	}
	err = v.write(ctx, func(s stores) (err error) {
		result, err = s.credentials.ImportKey(ctx, key)
		return err
	})
	return result, err
}

// KeyStorage says where the master key is kept.
func (v *Vault) KeyStorage() credentials.Storage { return v.keeper().Storage() }

// MoveKey keeps the master key in a file or in the system's keychain from now on.
func (v *Vault) MoveKey(ctx context.Context, to credentials.Storage) error {
	return v.write(ctx, func(stores) error { return v.keeper().Move(to) })
}

// keyBody matches what may be a key before its final equals sign, which a KEY=VALUE argument swallows.
var keyBody = lazy.Regexp(`[\w-]{43,}`)

// refuseKey keeps the master key of any known machine out of texts that will be synced.
func (v *Vault) refuseKey(ctx context.Context, texts ...string) error {
	candidates := keyBody().FindAllString(strings.Join(texts, "\n"), -1)
	if len(candidates) == 0 {
		return nil
	}
	repo := v.openWorkspace()
	defer repo.Close()
	fingerprints, err := v.knownKeys(ctx, repo)
	detector := credentials.KeyDetector{Fingerprints: fingerprints}
	if _, _ = detector.Write([]byte(strings.Join(candidates, "=") + "=")); detector.Found {
		return fault.New(fault.ConfigInvalid, "that holds the master key, which must never reach the remote").WithHint("leave it out; carry it with: coffer sync key export FILE")
	}
	return err
}
