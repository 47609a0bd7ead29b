// Package completions holds the shell completion scripts.
package completions

import "embed"

// Scripts has a file for each shell.
//
//go:embed mcptask.bash _mcptask mcptask.fish mcptask.ps1
var Scripts embed.FS
