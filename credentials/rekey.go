package credentials

import (
	"context"
	"os"

	"github.com/zalando/go-keyring"

	"github.com/coffer-sync/coffer/internal/durable"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/shelf"
)

// Rekeyed says what importing a key did.
type Rekeyed struct {
	Fingerprint string `json:"fingerprint"`
	// Backup is where the replaced key went, if there was one.
	Backup      string   `json:"backup"`
	Reencrypted []string `json:"reencrypted"`
}

// ImportKey makes key the master key. The old one is backed up, and what it opened is
// encrypted anew under its old timestamp, so that it wins no merge that it would have lost.
func (s Store) ImportKey(ctx context.Context, key *Key) (result Rekeyed, err error) {
	result = Rekeyed{Fingerprint: key.Fingerprint(), Reencrypted: []string{}}
	if s.Keeper.Fingerprint() != key.Fingerprint() {
		if result.Backup, err = s.Keeper.backUp(); err != nil {
			return result, err
		}
	}
	oldKeys := s.Keeper.formerKeys()
	tokens, err := s.Shelf().List(ctx, tokenFolder)
	if err != nil {
		return result, err
	}
	for _, token := range tokens {
		if changed, err := s.reencrypt(ctx, token, oldKeys, key); err != nil {
			return result, err
		} else if ref, _ := RefAt(token.Path); changed {
			result.Reencrypted = append(result.Reencrypted, ref)
		}
	}
	return result, s.Keeper.install(key, s.Keeper.Storage())
}

func (s Store) reencrypt(ctx context.Context, token shelf.Document, oldKeys []*Key, key *Key) (bool, error) {
	if _, current := key.open(token.Content); current {
		return false, nil
	}
	for _, old := range oldKeys {
		if value, opens := old.open(token.Content); opens {
			at, _ := Timestamp(token.Content)
			sealed, err := key.seal(value, at)
			if err != nil {
				return false, err
			}
			return true, s.Shelf().Put(ctx, token.Path, sealed)
		}
	}
	return false, nil
}

// backUp keeps the key that is about to be replaced, and says where. A damaged key file is kept too.
func (k Keeper) backUp() (string, error) {
	if k.Storage() == InKeychain {
		old := k.Fingerprint()
		if old == "" {
			return "", nil
		}
		note := "This key is in the keychain, as " + account(old) + " of the service " + keychainService + ".\n"
		return "the keychain, as " + account(old), durable.WriteFile(k.path(backupPrefix+old), []byte(note), 0o600)
	}
	content, err := os.ReadFile(k.path(keyFile))
	if err != nil {
		return "", fsutil.IgnoreMissing(err)
	}
	name := fingerprint(content)
	if key, err := ParseKey(content); err == nil {
		name = key.Fingerprint()
	}
	return k.path(backupPrefix + name), durable.WriteFile(k.path(backupPrefix+name), content, 0o600)
}

// formerKeys returns the backed-up keys that can be read. Trying them all lets a second
// import finish what a killed one began.
func (k Keeper) formerKeys() (keys []*Key) {
	for _, old := range k.Fingerprints() {
		content, _ := os.ReadFile(k.path(backupPrefix + old))
		key, err := ParseKey(content)
		if err != nil && k.Storage() == InKeychain {
			text, _ := keyring.Get(keychainService, account(old))
			key, err = ParseKey([]byte(text))
		}
		if err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
