// Mcptask runs long MCP work from shell scripts, CI and cron.
package main

import (
	"os"

	"mcptask/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
