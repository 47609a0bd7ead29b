package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v2"
)

// This file tells a task's id that starts with a dash from a flag.

// knownIDs returns a test for the ids in the journal, or nil if the line has no
// word that needs one. The journal is named by flags, so the line is first read
// without such words.
func knownIDs(ctx context.Context, app *cli.App, args []string) func(string) bool {
	inDoubt := false
	draft := &line{app: app, isID: func(string) bool {
		inDoubt = true
		return true
	}}
	if draft.read(args) != nil || !inDoubt {
		return nil
	}
	pool := draft.pool()
	if pool == nil {
		return nil
	}
	return func(word string) bool { return pool.Knows(ctx, word) }
}

func (l *line) takesTasks() bool {
	cmd := l.command()
	return cmd != nil && (strings.Contains(cmd.UsageText, "TASK") || strings.Contains(cmd.UsageText, "JOB"))
}

func namesFlag(flags []cli.Flag, word string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	return findFlag(flags, name) != nil
}
