package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"mcptask/client"
	"mcptask/internal/run"
	"mcptask/output"
)

// Standard output carries results and nothing else. All that is said goes to
// standard error, by these rules:
//
//   - A message starts with "mcptask: ", and further lines are indented, so a
//     server's text never starts a line that a CI runner could take for a command.
//   - Secrets are masked, and nothing in a server's text can drive the terminal.
//   - --quiet silences progress, but no warning or error.

// filterGrace is how long --jq may still take for a record after a stop.
const filterGrace = 2 * time.Second

func (c *command) say(message string) {
	if c.pool != nil {
		message = c.pool.Mask(message)
	}
	lines := strings.Split(strings.TrimSpace(message), "\n")
	for i := range lines {
		lines[i] = output.Safe(lines[i])
	}
	c.log.Line("mcptask: " + strings.Join(lines, "\n  | "))
}

func (c *command) warn(message string) { c.say("warning: " + message) }

// complain says what went wrong with the subject, which may be empty.
func (c *command) complain(subject string, err *client.Error) {
	if subject != "" {
		subject += ": "
	}
	c.say(subject + err.Message)
}

func (c *command) notice(n client.Notice) {
	switch {
	case n.Level != "":
		c.say("server " + n.Level + ": " + n.Text)
	case !c.quiet:
		c.say("progress: " + n.Text)
	}
}

func (c *command) showDownload(name string, done, total int64) {
	if text := fmt.Sprintf("saving %s: %.1f MB", name, float64(done)/1e6); !c.quiet && total > 0 {
		c.log.Status(fmt.Sprintf("%s of %.1f", text, float64(total)/1e6))
	} else if !c.quiet {
		c.log.Status(text)
	}
}

// print writes one result.
func (c *command) print(ctx context.Context, value any) error {
	if c.jq != "" {
		var cancel func()
		ctx, cancel = run.WithGrace(ctx, filterGrace)
		defer cancel()
	}
	defer c.log.Pause()()
	return outputError(c.printer.Print(ctx, value))
}

// printAll writes the items as a table on a terminal, and else one result each.
func printAll[T any](ctx context.Context, c *command, items []T, value func(T) any, header []string, row func(T) []string) error {
	if c.jq == "" && isTerminal(c.stdout) && len(items) > 0 {
		rows := make([][]string, len(items))
		for i, item := range items {
			rows[i] = row(item)
		}
		return outputError(output.Table(c.stdout, header, rows))
	}
	for _, item := range items {
		if err := c.print(ctx, value(item)); err != nil {
			return err
		}
	}
	return nil
}

func outputError(err error) error {
	if err == nil {
		return nil
	}
	return run.Errorf(run.Output, "the output failed: %v", err)
}

// A lineWriter writes whole lines above the live one.
type lineWriter struct{ log *output.Progress }

func (w lineWriter) Write(line []byte) (int, error) {
	w.log.Line(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
