package cli

import (
	"io"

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
