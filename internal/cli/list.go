package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
	"mcptask/internal/phase"
)

func (c *command) list() *cli.Command {
	var status string
	var remote bool
	return &cli.Command{
		Name:      "list",
		Usage:     "list the journal, or a server's tasks",
		UsageText: "mcptask list",
		Description: `List the work in the journal, newest first, as it was last seen and without
results. With a server, list only its work.

Examples:
  mcptask list --status input_required --jq .id
  mcptask list --remote -s demo:legacy`,
		Flags: []cli.Flag{statusFlag(&status), c.batchKeyFlag(), switchFlag(&remote, "remote", "ask the server for its legacy tasks or its jobs")},
		Action: c.do(noArguments(func(ctx context.Context) error {
			if c.batchKey != "" {
				return c.listBatch(ctx, status, remote)
			}
			if remote {
				return c.listRemote(ctx, "", status)
			}
			entries, err := c.journalled(ctx)
			if err != nil {
				return err
			}
			return c.printEntries(ctx, entries, status)
		})),
	}
}

func statusFlag(to *string) cli.Flag {
	return choiceFlag(to, "status", "list only work in this `STATUS`", "working", "input_required", "completed", "failed", "cancelled", "unknown")
}

// journalled returns the given server's entries, or all, newest first. A damaged
// entry is only a warning, but a journal that cannot be read is an error.
func (c *command) journalled(ctx context.Context) ([]*journal.Entry, error) {
	var entries []*journal.Entry
	for e, err := range c.pool.Journal.All(ctx, c.pool.GivenFolder()) {
		if _, damaged := errors.AsType[*journal.FormatError](err); damaged {
			c.warn(err.Error())
			continue
		}
		if err != nil {
			return nil, err
		}
		lifecycle.CheckSender(ctx, c.pool.Journal, e)
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *journal.Entry) int { return b.Started.Compare(a.Started) })
	return entries, nil
}

func (c *command) listRemote(ctx context.Context, kind client.Kind, status string) error {
	server, err := c.pool.Given()
	if err != nil {
		return err
	}
	journalled, err := c.journalled(ctx)
	if err != nil {
		c.warn(err.Error())
	}
	var known []client.Handle
	for _, e := range journalled {
		known = append(known, e.Handle)
	}
	var listed []client.Listed
	err = c.ask(ctx, func(cl *client.Client) (err error) {
		listed, err = cl.List(ctx, kind, known)
		return err
	})
	if err != nil {
		return err
	}
	entries := make([]*journal.Entry, len(listed))
	for i, work := range listed {
		entries[i] = &journal.Entry{Server: server.Origin, Phase: phase.Of(work.Handle.Kind, work.State.Status), Handle: work.Handle, State: work.State}
	}
	return c.printEntries(ctx, entries, status)
}

func (c *command) printEntries(ctx context.Context, entries []*journal.Entry, status string) error {
	entries = slices.DeleteFunc(entries, func(e *journal.Entry) bool { return status != "" && string(e.Status) != status })
	return printAll(ctx, c, entries, func(e *journal.Entry) any { return lifecycle.NewRecord(e).JSON() },
		[]string{"ID", "STATUS", "TOOL", "KEY", "SERVER", "STARTED"},
		func(e *journal.Entry) []string {
			started, status := e.CreatedAt, string(e.Status)
			if !e.Started.IsZero() {
				started = e.Started.Local().Format(time.DateTime)
			}
			if e.Status == client.Completed && !e.OK() {
				status += " (error)"
			}
			return []string{cmp.Or(e.ID, "-"), status, e.Tool, e.Key, e.Server.Display, started}
		})
}
