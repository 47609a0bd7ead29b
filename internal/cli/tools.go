package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"mcptask/client"
	"mcptask/internal/jsonx"
)

func (c *command) tools() *cli.Command {
	return &cli.Command{
		Name:      "tools",
		Usage:     "list a server's tools",
		UsageText: "mcptask tools [TOOL]",
		Description: `Print the server's own object for each tool, or for one, with its taskMode added:
required, optional, forbidden or server-directed.

Examples:
  mcptask tools -s demo
  mcptask tools -s demo build --jq .inputSchema`,
		Action: c.do(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				return errors.New("name one tool at most")
			}
			var tools []client.Tool
			var named client.Tool
			err := c.ask(ctx, func(cl *client.Client) (err error) {
				if tools, err = cl.Tools(ctx); err == nil && len(args) == 1 {
					named, err = cl.Tool(ctx, args[0])
				}
				return err
			})
			switch {
			case err != nil:
				return err
			case len(args) == 1:
				return c.print(ctx, withTaskMode(named))
			}
			return printAll(ctx, c, tools, withTaskMode, []string{"NAME", "TASK MODE", "DESCRIPTION"}, func(t client.Tool) []string {
				summary, _, _ := strings.Cut(strings.TrimSpace(t.Description), "\n")
				return []string{t.Name, string(t.TaskMode), summary}
			})
		}),
	}
}

// withTaskMode adds to the server's object, which has at least a name, and keeps its order.
func withTaskMode(t client.Tool) any {
	return jsonx.View(strings.TrimSuffix(string(t.Raw), "}") + `,"taskMode":` + strconv.Quote(string(t.TaskMode)) + "}")
}
