package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/coffer-sync/coffer/engine"
)

func machinesCommand() command {
	return command{
		name: "machines", summary: "list the machines that share the vault",
		example: "coffer machines\ncoffer machines --rename laptop",
		flags:   []cli.Flag{textFlag("rename", "call this machine `NAME`")},
		run:     listMachines,
	}
}

func listMachines(c *call) error {
	if name := given(c, "rename", c.flags.String); name != nil {
		if err := c.vault.Rename(c.ctx, *name); err != nil {
			return err
		}
	}
	machines, err := c.vault.Machines(c.ctx)
	if err != nil {
		return err
	}
	return c.show(map[string][]engine.Machine{"machines": machines}, func() {
		rows := [][]string{{"NAME", "ID", "PLATFORM", "COFFER", "LAST SYNC", ""}}
		for _, m := range machines {
			var remark string
			if m.IsLocal {
				remark = "this machine"
			}
			rows = append(rows, []string{m.DisplayName, m.MachineID, m.Platform, m.CofferVersion, c.ago(m.LastSyncAt), remark})
		}
		c.table(rows)
		if c.flags.IsSet("rename") {
			c.say("The others see the new name after: coffer sync")
		}
	})
}
