package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"mcptask/internal/config"
)

func (c *command) servers() *cli.Command {
	return &cli.Command{
		Name:      "servers",
		Usage:     "list the config file's servers",
		UsageText: "mcptask servers",
		Description: `List the entries of the config file, without their secrets, and say what is wrong
with any that cannot be used.

Examples:
  mcptask servers --config .mcp.json`,
		Action: func(cc *cli.Context) (err error) { // a broken MCPTASK_SERVER must not hide the list
			if c.printer, err = c.newPrinter(); err != nil {
				return err
			}
			return noArguments(c.listServers)(cc.Context, cc.Args().Slice())
		},
	}
}

func (c *command) listServers(ctx context.Context) error {
	entries, err := config.List(c.config)
	if err != nil {
		return err
	}
	return printAll(ctx, c, entries, func(e config.Entry) any { return e },
		[]string{"NAME", "TRANSPORT", "TARGET", "PROBLEM"},
		func(e config.Entry) []string { return []string{e.Name, e.Transport, e.Target, e.Problem} })
}
