package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"mcptask/client"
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
		Description: `Run a call for each line of JSON, {"tool", "arguments", "key", "server"}, and print
its record as it ends. All lines are checked before any is sent. With --key, running
the batch again, also after an edit, submits only what is new.

Examples:
  echo '{"tool": "build", "arguments": {"target": "app"}}' | mcptask batch -s demo -
  mcptask batch -s demo --tool build --key release-7 targets.jsonl`,
		Flags: append([]cli.Flag{
			textFlag(&o.tool, "tool", "call `TOOL`, with each line as its arguments"),
			switchFlag(&o.jobs, "jobs", "run each row as jobs run does"),
			c.concurrencyFlag("keep at most `N` rows unfinished (16)"), c.failFastFlag(),
		}, c.submitFlags(&o.submitOptions)...),
		Action: c.do(func(ctx context.Context, args []string) error {
			if len(args) != 1 {
				return errors.New("give one file, or - for standard input")
			}
			rows, err := unlessStopped(ctx, func() ([]batch.Row, error) { return c.readBatch(args[0], &o) })
			if err != nil {
				return err
			}
			return c.runBatch(ctx, &o, rows)
		}),
	}
}

func (c *command) readBatch(path string, o *batchOptions) (_ []batch.Row, err error) {
	file, name := c.stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
		name = path
	}
	rows, err := batch.Read(file, o.tool, o.key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rows, nil
}

func (c *command) runBatch(ctx context.Context, o *batchOptions, rows []batch.Row) error {
	c.concurrency = cmp.Or(c.concurrency, defaultBatchConcurrency)
	goal := lifecycle.Goal{Wait: true}
	return c.drive(ctx, &report{total: len(rows), batch: true}, goal, func(runner *lifecycle.Runner) error {
		submissions := make([]*lifecycle.Submission, len(rows))
		for i, row := range rows {
			server, err := c.pool.Named(row.Server)
			if err == nil {
				submissions[i] = o.rowSubmission(server, row)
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

func (o *batchOptions) rowSubmission(server *lifecycle.Server, row batch.Row) *lifecycle.Submission {
	s := o.submission(server, row.Tool, row.Arguments, row.Key)
	if s.Line = row.Line; o.jobs {
		s.Jobs = client.JobsRequired
	}
	return s
}
