package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"mcptask/client"
	"mcptask/internal/args"
	"mcptask/internal/batch"
	"mcptask/internal/lifecycle"
)

const defaultBatchConcurrency = 16

type batchOptions struct {
	submitOptions
	tool string
	jobs bool
}

func (c *command) batch() *cli.Command {
	var o batchOptions
	return &cli.Command{
		Name:      "batch",
		Usage:     "run many calls, resumably",
		UsageText: "mcptask batch FILE|-",
		Description: `Run a call for each row of a file, and print its record as it ends. The file is
JSON Lines or a JSON array of {"tool", "arguments", "key", "server"}. With --tool, a row
is only the arguments, and the file may be CSV or TSV with their names in its header.

All rows are checked before any is sent. With --key, running the batch again, also
after an edit, submits only what is new. Rows run 16 at a time: a server that keeps
state, such as a browser or one file, needs --concurrency 1.

Examples:
  echo '{"tool": "build", "arguments": {"target": "app"}}' | mcptask batch -s demo -
  mcptask batch -s demo --tool build --key release-7 targets.csv`,
		Flags: append([]cli.Flag{
			textFlag(&o.tool, "tool", "call `TOOL`, with each row as its arguments"),
			switchFlag(&o.jobs, "jobs", "run each row as jobs run does"),
			c.concurrencyFlag("keep at most `N` rows unfinished (16)"), c.failFastFlag(),
		}, c.submitFlags(&o.submitOptions)...),
		Action: c.do(func(ctx context.Context, args []string) error {
			if len(args) != 1 {
				return errors.New("give one file, or - for standard input")
			}
			b, err := unlessStopped(ctx, func() (*batch.Batch, error) { return c.readBatch(ctx, args[0], &o) })
			if err != nil {
				return err
			}
			return c.runBatch(ctx, &o, b.Rows)
		}),
	}
}

func (c *command) runBatch(ctx context.Context, o *batchOptions, rows []batch.Row) error {
	c.concurrency = cmp.Or(c.concurrency, defaultBatchConcurrency)
	goal := lifecycle.Goal{Wait: true}
	return c.drive(ctx, &report{total: len(rows), batch: true}, goal, func(runner *lifecycle.Runner) error {
		submissions := make([]*lifecycle.Submission, len(rows))
		for i, row := range rows {
			server, err := c.pool.Named(row.Server)
			if err == nil {
				submissions[i], err = o.rowSubmission(server, row)
			}
			if err == nil {
				err = runner.Check(submissions[i])
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				return c.refusal(server, fmt.Errorf("line %d: %w", row.Line, err))
			}
		}
		for i, s := range submissions {
			if !runner.Submit(s, goal) {
				c.say(fmt.Sprintf("the rows from line %d on were not started (%d of %d)", s.Line, len(rows)-i, len(rows)))
				break
			}
		}
		return nil
	})
}

func (o *batchOptions) rowSubmission(server *lifecycle.Server, row batch.Row) (*lifecycle.Submission, error) {
	arguments, err := args.Parse(nil, row.Arguments)
	s := o.submission(server, row.Tool, arguments, row.Key)
	if s.Line = row.Line; o.jobs {
		s.Jobs = client.JobsRequired
	}
	return s, err
}
