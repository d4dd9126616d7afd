package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/coffer-sync/coffer/engine"
)

// vaultOfTwelve returns a vault in which a bridge has written twelve notes.
func vaultOfTwelve(t *testing.T) *engine.Vault {
	home := t.TempDir()
	vault := must(engine.Open(t.Context(), engine.Options{Dir: filepath.Join(home, "vault"), Home: home, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}}))
	t.Cleanup(func() { vault.Close() })
	var edits []engine.FileEdit
	for i := range 12 {
		edits = append(edits, engine.FileEdit{Path: fmt.Sprintf("knowledge/%d.md", i), Content: func() ([]byte, error) { return []byte("note"), nil }})
	}
	check(t, vault.WithFiles(t.Context(), engine.FilesOptions{}, func(files *engine.Files) error {
		_, err := files.Write(t.Context(), edits)
		return err
	}))
	return vault
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantHeld(t *testing.T, vault *engine.Vault, trees ...string) {
	t.Helper()
	check(t, vault.WithFiles(t.Context(), engine.FilesOptions{}, func(files *engine.Files) error {
		if !slices.Equal(files.Held(), trees) {
			t.Errorf("held: %v, want %v", files.Held(), trees)
		}
		return nil
	}))
}

func TestBridgesStillHoldATreeAfterARunDeletesFromIt(t *testing.T) {
	vault := vaultOfTwelve(t)
	tree := filepath.Join(vault.Dir(), "knowledge")
	must(vault.Init(t.Context(), engine.ConfigChange{Remote: new(filepath.Join(t.TempDir(), "remote.git")), Create: true}, engine.SyncOptions{}))
	check(t, os.Remove(filepath.Join(tree, "0.md")))
	must(vault.Sync(t.Context(), engine.SyncOptions{}))
	check(t, os.Rename(tree, tree+".unmounted"))
	wantHeld(t, vault, "knowledge")
}

func TestConfirmingDeletesReleasesATreeWithoutARemote(t *testing.T) {
	vault := vaultOfTwelve(t)
	check(t, os.RemoveAll(filepath.Join(vault.Dir(), "knowledge")))
	wantHeld(t, vault, "knowledge")
	_, _ = vault.Sync(t.Context(), engine.SyncOptions{ConfirmDeletes: true}) // it goes on to say that there is no remote
	wantHeld(t, vault)
}

func TestTreeThatABridgeEmptiesIsNotHeldEvenIfItStopsThere(t *testing.T) {
	vault := vaultOfTwelve(t)
	func() {
		defer func() { _ = recover() }()
		_ = vault.WithFiles(t.Context(), engine.FilesOptions{}, func(files *engine.Files) error {
			var edits []engine.FileEdit
			for _, file := range files.All() {
				edits = append(edits, engine.FileEdit{Path: file.Path})
			}
			must(files.Write(t.Context(), edits))
			panic("cut off")
		})
	}()
	wantHeld(t, vault)
	if kept := must(vault.Replaced("knowledge")); len(kept) != 12 {
		t.Errorf("%d versions are kept", len(kept))
	}
}
