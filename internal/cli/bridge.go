package cli

func bridgeCommand() command {
	return command{name: "bridge", summary: "open the vault to other sync protocols", sub: bridgeServerCommands()}
}
