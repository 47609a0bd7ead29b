package poll_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcptask/poll"
)

// runAll runs n loops in one lane, and returns how each ended.
func runAll(ctx context.Context, o poll.Options, n int, step func(loop int) (poll.Next, error)) []error {
	lane := poll.NewLane(ctx, o)
	defer lane.Close()
	endings := make([]error, n)
	var running sync.WaitGroup
	running.Add(n)
	for i := range n {
		lane.Add(func(context.Context) (poll.Next, error) { return step(i) }, func(err error) {
			endings[i] = err
			running.Done()
		}).Wake()
	}
	running.Wait()
	return endings
}

func TestEagerLoopsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []byte
		runAll(t.Context(), poll.Options{}, 3, func(loop int) (poll.Next, error) {
			time.Sleep(second)
			order = append(order, "abc"[loop])
			return poll.Next{Now: true, Done: len(order) > 6}, nil
		})
		if string(order) != "abcabcabc" {
			t.Errorf("the order was %s", order)
		}
	})
}

func TestConcurrencyIsBoundedAndUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		runAll(t.Context(), poll.Options{Concurrency: 4}, 100, func(int) (poll.Next, error) {
			time.Sleep(second)
			return poll.Next{Done: true}, nil
		})
		if took := time.Since(start); took != 25*second {
			t.Errorf("100 steps of a second, 4 at a time, took %s", took)
		}
	})
}

func TestADeadPeerEndsAllLoopsTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		endings := runAll(t.Context(), poll.Options{RetryFor: time.Minute, Concurrency: 4}, 1000, func(int) (poll.Next, error) {
			time.Sleep(30 * second)
			return poll.Next{}, outage(0)
		})
		if took := time.Since(start); took > 5*time.Minute {
			t.Errorf("took %s", took)
		}
		for i, err := range endings {
			if !errors.Is(err, outage(0)) {
				t.Fatalf("loop %d ended with %v", i, err)
			}
		}
	})
}

func TestWake(t *testing.T) {
	for _, c := range []struct {
		name  string
		takes time.Duration
		err   error
		steps int32
	}{
		{"ends a sleep", 0, nil, 2},
		{"is kept for after a running step", 2 * second, nil, 2},
		{"does not end the wait after an error", 0, outage(time.Hour), 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var steps atomic.Int32
				loop := poll.NewLane(t.Context(), poll.Options{RetryFor: 24 * time.Hour}).Add(func(context.Context) (poll.Next, error) {
					steps.Add(1)
					time.Sleep(c.takes)
					return poll.Next{After: time.Hour}, c.err
				}, func(error) {})
				loop.Wake()
				time.Sleep(second)
				loop.Wake()
				time.Sleep(time.Minute)
				if steps.Load() != c.steps {
					t.Errorf("%d steps, want %d", steps.Load(), c.steps)
				}
			})
		})
	}
}

func TestRationingIsNoOutageWhileOthersAreAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var nextAnswer time.Time
		endings := runAll(t.Context(), poll.Options{RetryFor: 5 * second}, 60, func(int) (poll.Next, error) {
			if wait := time.Until(nextAnswer); wait > 0 {
				return poll.Next{}, outage(wait)
			}
			nextAnswer = time.Now().Add(second)
			return poll.Next{Done: true}, nil
		})
		if err := errors.Join(endings...); err != nil {
			t.Errorf("some gave up: %v", err)
		}
	})
}
