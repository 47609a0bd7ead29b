package poll_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"mcptask/poll"
)

const (
	ms     = time.Millisecond
	second = time.Second
)

// An outage is a transient error that asks for this long a wait.
type outage time.Duration

func (outage) Error() string                      { return "outage" }
func (o outage) Transient() (time.Duration, bool) { return time.Duration(o), true }

func TestPace(t *testing.T) {
	retrying := poll.Options{RetryFor: 24 * time.Hour}
	for _, c := range []struct {
		name        string
		options     poll.Options
		next        poll.Next
		err         error
		takes       time.Duration
		steps       int // before the pause that is measured
		least, most time.Duration
	}{
		{name: "as asked", next: poll.Next{After: time.Hour}, steps: 1, least: time.Hour, most: time.Hour},
		{name: "never below the floor", next: poll.Next{After: 1}, steps: 1, least: 50 * ms, most: 50 * ms},
		{name: "the user's interval wins", options: poll.Options{Interval: second}, next: poll.Next{After: time.Hour}, steps: 1, least: second, most: second},
		{name: "the user's has the floor too", options: poll.Options{Interval: 1}, steps: 1, least: 50 * ms, most: 50 * ms},
		{name: "slowly under push", next: poll.Next{After: second, Pushed: true}, steps: 1, least: 5 * second, most: 5 * second},
		{name: "at once after news", options: poll.Options{Interval: second}, next: poll.Next{Now: true}, steps: 1},
		{name: "backoff starts", steps: 1, least: 75 * ms, most: 126 * ms},
		{name: "backoff holds for hours", steps: 3000, least: 3 * second, most: 5001 * ms},
		{name: "a long poll has waited", takes: time.Minute, steps: 20},
		{name: "errors back off", options: retrying, err: outage(0), steps: 20, least: 3 * second, most: 5001 * ms},
		{name: "Retry-After wins", options: poll.Options{Interval: second, RetryFor: time.Hour}, err: outage(time.Minute), steps: 1, least: time.Minute, most: time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var last time.Time
				steps := 0
				err := poll.Until(t.Context(), c.options, func(context.Context) (poll.Next, error) {
					if steps++; steps > c.steps {
						return poll.Next{Done: true}, nil
					}
					time.Sleep(c.takes)
					last = time.Now()
					return c.next, c.err
				})
				if pause := time.Since(last); err != nil || pause < c.least || pause > c.most {
					t.Errorf("paused %s, %v; want %s to %s", pause, err, c.least, c.most)
				}
			})
		})
	}
}

func TestEndings(t *testing.T) {
	errFinal, errLimit := errors.New("final"), errors.New("limit")
	loops := map[string]func(context.Context, func() error) error{
		"Retry": func(ctx context.Context, try func() error) error { return poll.Retry(ctx, time.Minute, try) },
		"Until": func(ctx context.Context, try func() error) error {
			return poll.Until(ctx, poll.Options{RetryFor: time.Minute}, func(context.Context) (poll.Next, error) { return poll.Next{}, try() })
		},
	}
	for _, c := range []struct {
		name         string
		err, want    error
		limit, after time.Duration
	}{
		{"a final error", errFinal, errFinal, time.Hour, 0},
		{"an outage that lasts", outage(0), outage(0), time.Hour, time.Minute},
		{"a Retry-After beyond all patience", outage(time.Hour), outage(time.Hour), time.Hour, time.Minute},
		{"the context ends", outage(time.Hour), errLimit, second, second},
	} {
		for name, loop := range loops {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithTimeoutCause(t.Context(), c.limit, errLimit)
					defer cancel()
					start := time.Now()
					if err := loop(ctx, func() error { return c.err }); !errors.Is(err, c.want) || time.Since(start) != c.after {
						t.Errorf("got %v after %s, want %v after %s", err, time.Since(start), c.want, c.after)
					}
				})
			})
		}
	}
}

func TestAnAnswerRenewsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps := 0
		err := poll.Until(t.Context(), poll.Options{RetryFor: time.Minute}, func(context.Context) (poll.Next, error) {
			if steps++; steps%2 == 1 {
				return poll.Next{}, outage(50 * second)
			}
			return poll.Next{Done: steps == 100}, nil
		})
		if err != nil {
			t.Errorf("ended at step %d: %v", steps, err)
		}
	})
}
