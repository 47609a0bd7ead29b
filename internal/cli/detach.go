package cli

import (
	"context"

	"mcptask/internal/lifecycle"
)

// detach has a keeper send the call, and then treats it as any earlier work.
func (c *command) detach(ctx context.Context, s *lifecycle.Submission, goal lifecycle.Goal) error {
	return c.drive(ctx, &report{total: 1}, goal, func(runner *lifecycle.Runner) error {
		target, err := c.pool.Detach(ctx, *s, c.outageLimit(true))
		if err != nil {
			return c.refusal(s.Server, err)
		}
		runner.Follow(target, goal)
		return nil
	})
}
