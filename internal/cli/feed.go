package cli

import "mcptask/internal/lifecycle"

// feed hands n rows to the runner. It makes each row's submission only when it
// is needed, since all of them at once would fill memory. It goes on after a
// stop, when the runner takes only the rows that the journal already has.
func feed(runner *lifecycle.Runner, n int, submission func(i int) (*lifecycle.Submission, error)) error {
	for i := range n {
		s, err := submission(i)
		if err != nil {
			return err
		}
		runner.Submit(s, lifecycle.Goal{Wait: true})
	}
	return nil
}
