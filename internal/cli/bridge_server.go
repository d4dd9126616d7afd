package cli

func bridgeServerCommands() []command { return nil }
