package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/coffer-sync/coffer/engine"
)

// Two vaults, which stand for two machines, share a note through a new remote.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "coffer-example-"))
	defer os.RemoveAll(dir)
	remote := filepath.Join(dir, "vault.git")

	join := func(machine string) *engine.Vault {
		home := filepath.Join(dir, machine)
		vault := must(engine.Open(ctx, engine.Options{
			Dir: filepath.Join(home, ".coffer"), Home: home, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home},
		}))
		must(vault.Init(ctx, engine.ConfigChange{Remote: &remote, Create: true}, engine.SyncOptions{}))
		return vault
	}
	laptop, desktop := join("laptop"), join("desktop")
	defer laptop.Close()
	defer desktop.Close()

	if err := os.WriteFile(filepath.Join(laptop.Dir(), "knowledge", "plan.md"), []byte("Ship it.\n"), 0o644); err != nil {
		log.Panic(err)
	}
	// An error means that no run began. How a run ended is in its report.
	fmt.Println(must(laptop.Sync(ctx, engine.SyncOptions{})).Sent)
	report := must(desktop.Sync(ctx, engine.SyncOptions{}))
	fmt.Println(report.Received, report.State)
	fmt.Print(string(must(os.ReadFile(filepath.Join(desktop.Dir(), "knowledge", "plan.md")))))
	// Output:
	// [{knowledge/plan.md added}]
	// [{knowledge/plan.md added}] clean
	// Ship it.
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
