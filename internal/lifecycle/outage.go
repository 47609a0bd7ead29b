package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mcptask/client"
	"mcptask/poll"
)

const (
	// Patience is how long an outage is ridden out when nothing is being waited for.
	Patience = 4 * time.Second
	// maxThrottle is the longest Retry-After that is sat out before a first submission.
	maxThrottle = time.Minute
)

// health is how a server has treated this command's work.
type health struct {
	mu         sync.Mutex
	lastAnswer time.Time
	down       bool      // other work has given up on it since, so the rest need not wait
	noted      time.Time // when the user last heard of an outage
}

func (h *health) answered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastAnswer, h.down = time.Now(), false
}

// noteOutage says why a wait is not getting on, at most once a minute for a server.
func (w *work) noteOutage(err error) {
	if _, outage := AsError(err).Transient(); !outage || w.Poll.RetryFor == 0 {
		return
	}
	h := &w.server.health
	h.mu.Lock()
	due := time.Since(h.noted) > time.Minute
	if due {
		h.noted = time.Now()
	}
	h.mu.Unlock()
	if due {
		w.Observer.Note(fmt.Sprintf("%v; retrying for up to %s", err, w.Poll.RetryFor))
	}
}

// retryUnsent repeats what provably did not run.
func (r *Runner) retryUnsent(ctx context.Context, server *Server, try func() error) error {
	began, err := time.Now(), try()
	var firstThrottle time.Duration
	for {
		e, _ := errors.AsType[*client.Error](err)
		if e == nil {
			return err
		}
		throttle, outage := e.Transient()
		if !outage {
			return err
		}
		if firstThrottle == 0 {
			firstThrottle = throttle
		}
		left := r.patienceLeft(&server.health, began, firstThrottle)
		if left <= 0 {
			return Errorf(client.Unreachable, "%v", err) // no longer transient: the lane must not go on
		}
		last := err
		err = poll.Retry(ctx, left, func() (err error) {
			if err, last = last, nil; err == nil { // the pause after the last try comes first
				err = try()
			}
			return err
		})
	}
}

// patienceLeft is a few seconds in all, unless the server has taken other work
// of ours or is throttling a batch. Then it is that of a wait.
func (r *Runner) patienceLeft(h *health, began time.Time, throttle time.Duration) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	limit := min(Patience, r.Poll.RetryFor)
	switch {
	case h.down:
		return 0
	case throttle > 0 && h.lastAnswer.After(began):
		began, limit = h.lastAnswer, r.Poll.RetryFor
	case !h.lastAnswer.IsZero(), throttle > 0 && len(r.slots) > 1:
		limit = r.Poll.RetryFor
	case throttle > 0 && throttle <= min(maxThrottle, r.Poll.RetryFor):
		limit += throttle
	}
	left := limit - time.Since(began)
	h.down = left <= 0
	return left
}
