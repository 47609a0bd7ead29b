package cli

import (
	"github.com/urfave/cli/v2"

	"mcptask/internal/keeper"
	"mcptask/internal/servers"
)

func (c *command) keeper() *cli.Command {
	return &cli.Command{
		Name:   keeper.Command,
		Hidden: true,
		Action: func(cc *cli.Context) error { return keeper.Serve(cc.Context, c.stdin, c.stdout, servers.KeeperParts()) },
	}
}
