package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"mcptask/completions"
)

var completionScripts = map[string]string{"bash": "mcptask.bash", "zsh": "_mcptask", "fish": "mcptask.fish", "powershell": "mcptask.ps1"}

func (c *command) completion() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a shell's completion script",
		UsageText: "mcptask completion bash|zsh|fish|powershell",
		Description: `Print the script that completes commands, flags, servers, task ids and the names
of tools seen before. A Tab never contacts a server or starts one.

Examples:
  eval "$(mcptask completion bash)"
  mcptask completion fish > ~/.config/fish/completions/mcptask.fish`,
		Action: func(cc *cli.Context) error {
			shell := strings.Join(cc.Args().Slice(), " ")
			script, err := completions.Scripts.ReadFile(completionScripts[strings.ToLower(shell)])
			if err != nil {
				return fmt.Errorf("want the shell bash, zsh, fish or powershell, not %q", shell)
			}
			_, err = c.stdout.Write(script)
			return outputError(err)
		},
	}
}
