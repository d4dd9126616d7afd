package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

func conflictsCommand() command {
	return command{name: "conflicts", summary: "list the conflicts that were settled, newest first", example: "coffer sync conflicts", run: syncConflicts}
}

func syncConflicts(c *call) error {
	conflicts, err := c.vault.Conflicts(c.ctx)
	if err != nil {
		return err
	}
	return c.show(map[string][]engine.Conflict{"conflicts": conflicts}, func() {
		if len(conflicts) == 0 {
			c.say("No conflicts.")
			return
		}
		rows := [][]string{{"ID", "WHEN", "PATH", "KEPT", "LOST"}}
		for _, conflict := range conflicts {
			lost := conflict.Loser
			if conflict.LoserDeleted {
				lost += " (a deletion)"
			}
			rows = append(rows, []string{conflict.ID, c.clock(conflict.At), conflict.Path, conflict.Winner, lost})
		}
		c.table(rows)
		c.say("Compare the two: coffer sync diff --conflict ID. Get the lost one back: coffer sync restore --conflict ID")
	})
}

func restoreCommand() command {
	return command{
		name: "restore", args: "[PATH]", summary: "bring back an earlier version of a file, a folder or a resource, or the loser of a conflict",
		example: "coffer sync restore knowledge/plan.md\ncoffer sync restore knowledge/work --at 2d\ncoffer sync restore mcp_server:github\ncoffer sync restore --conflict 7c1e",
		flags: []cli.Flag{
			textFlag("at", "as it was at `COMMIT|TIME`, such as 4f2a91c, \"2026-07-10 14:30\" or 3h"),
			textFlag("conflict", "the version that lost conflict `ID`"), dryRunFlag(),
		},
		run: syncRestore,
	}
}

func syncRestore(c *call) error {
	if err := c.atMostOne("at", "conflict"); err != nil {
		return err
	}
	if c.flags.IsSet("conflict") == (len(c.args) > 0) {
		return usageError(c.path, "%s needs either a PATH or --conflict ID", c.path)
	}
	return c.runSync(engine.SyncOptions{}, func(opts engine.SyncOptions) (*engine.Report, error) {
		if c.flags.IsSet("conflict") {
			return c.vault.RestoreConflict(c.ctx, c.flags.String("conflict"), opts)
		}
		path, err := c.vault.VaultPath(c.args[0])
		if err != nil {
			failure := fault.From(err)
			return nil, failure.WithHint("%s; for a conflict, --conflict ID", failure.Hint)
		}
		return c.vault.Restore(c.ctx, path, c.flags.String("at"), opts)
	})
}

func undoCommand() command {
	return command{
		name: "undo", args: "[COMMIT]", summary: "take back a synced change everywhere; by default, this machine's last",
		example: "coffer sync undo\ncoffer sync undo 4f2a91c --dry-run", flags: []cli.Flag{dryRunFlag()},
		run: func(c *call) error {
			return c.runSync(engine.SyncOptions{}, func(opts engine.SyncOptions) (*engine.Report, error) {
				return c.vault.Undo(c.ctx, c.optionalArg(), opts)
			})
		},
	}
}
