package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

const flagHelp = `{{range .VisibleFlags}}
  {{.}}{{end}}`

const subcommandHelp = `{{if .VisibleCommands}}

Commands:{{range .VisibleCommands}}
  {{.Name}}{{"\t"}}{{.Usage}}{{end}}{{end}}`

const appHelp = `Usage: {{.UsageText}}

{{.Description}}` + subcommandHelp + `

Flags of every command, which may go anywhere before "--":` + flagHelp + `

For one command: mcptask COMMAND --help
`

const commandHelp = `Usage: {{.UsageText}}

{{.Description}}` + subcommandHelp + `{{if .VisibleFlags}}

Flags:` + flagHelp + `{{end}}

For --server, --jq, --timeout and the other flags of every command: mcptask --help
`

func showHelp(w io.Writer, app *cli.App, path []*cli.Command) {
	if len(path) == 0 {
		cli.HelpPrinter(w, appHelp, app)
	} else {
		cli.HelpPrinter(w, commandHelp, path[len(path)-1])
	}
}

// takesToolArguments reports whether the command's words are a tool and its arguments.
func (l *line) takesToolArguments() bool {
	return l.command() != nil && strings.Contains(l.command().UsageText, "TOOL [ARG...]")
}

func (l *line) namesToolOfServer() bool {
	return l.takesToolArguments() && len(l.words) > 0 && l.setting("server", "MCPTASK_SERVER") != ""
}

// turnIntoToolHelp makes the line's command describe its tool. The command's own
// flags are dropped, so that none of them has an effect.
func (c *command) turnIntoToolHelp(l *line) {
	l.flags = slices.DeleteFunc(l.flags, func(f setting) bool { return findFlag(l.app.Flags, f.name) == nil })
	l.command().Action = c.do(func(ctx context.Context, words []string) error {
		return c.showToolHelp(ctx, words[0], l.name())
	})
}
