package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

func (c *command) app() *cli.App {
	app := &cli.App{
		Name:      "mcptask",
		Usage:     "run long MCP work from shell scripts, CI and cron",
		UsageText: "mcptask COMMAND [ARG...] [FLAG...]",
		Description: `Start work on an MCP server, leave, and come back from another process or
machine. Each piece of work is printed as one JSON record.
For the version, give --version.

Examples:
  mcptask call -s demo build target=app --jq .data
  id=$(mcptask call -s demo --as-task deploy env=prod --jq .id)
  mcptask wait "$id" --answer approved=true

Exit codes:
  0 done           3 input required   6 not found         9 output failed
  1 work failed    4 not authorised   7 cancelled         124 timed out
  2 usage          5 unreachable      8 outcome unknown   130, 143 interrupted`,
		Version: programVersion(),
		Flags:   c.globalFlags(),
		Commands: []*cli.Command{
			c.call(), c.get(), c.wait(), c.update(), c.cancel(), c.attach(), c.list(), c.logs(), c.jobs(), c.batch(), c.poll(),
			c.tools(), c.info(), c.request(), c.forget(), c.prune(), c.journal(),
			c.sessions(), c.servers(), c.auth(), c.completion(), c.man(), c.demo(), c.complete(), c.keeper(),
		},
		Writer:                    c.stdout,
		ErrWriter:                 c.stderr,
		HideHelp:                  true,
		HideVersion:               true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // or the library exits by itself
	}
	walk(app.Commands, func(cmd *cli.Command) {
		cmd.HideHelp = true // or a tool named help could not be called
		cmd.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return errors.New(strings.Replace(err.Error(), " for flag -", " for --", 1))
		}
	})
	return app
}

func walk(commands []*cli.Command, visit func(*cli.Command)) {
	for _, cmd := range commands {
		visit(cmd)
		walk(cmd.Subcommands, visit)
	}
}

func (c *command) execute(ctx context.Context, args []string) error {
	app := c.app()
	l, err := parseLine(ctx, app, args)
	switch {
	case err != nil:
		return err
	case l.version:
		_, err := fmt.Fprintln(c.stdout, app.Name, app.Version)
		return err
	case l.help && l.namesToolOfServer():
		c.turnIntoToolHelp(l)
	case l.help:
		showHelp(c.stdout, app, l.path)
		return nil
	case l.command() == nil || l.command().Action == nil:
		showHelp(c.stderr, app, l.path)
		return errors.New("a command is missing")
	}
	c.stdinIsTaken = l.takesStdin()
	// Every flag is read after the command's name, so the global ones become its own.
	l.command().Flags = append(l.command().Flags, app.Flags...)
	app.Flags = nil
	return app.RunContext(ctx, l.canonical())
}
