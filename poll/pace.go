package poll

import (
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	minInterval = 50 * time.Millisecond
	netInterval = 5 * time.Second
)

// A pacer decides how long one loop sleeps.
type pacer struct {
	Options
	idle, retry *backoff.ExponentialBackOff // made when first needed
	downSince   time.Time                   // the first of an unbroken run of errors
}

// afterStep returns the delay after a step that went well and lasted took.
func (p *pacer) afterStep(next Next, took time.Duration) time.Duration {
	p.downSince, p.retry = time.Time{}, nil
	switch {
	case next.Now:
		p.idle = nil
		return 0
	case p.Interval > 0:
		return max(p.Interval, minInterval)
	case next.Pushed:
		return max(next.After, netInterval)
	case next.After > 0:
		return max(next.After, minInterval)
	}
	// A long poll has done its own waiting.
	return max(nextBackoff(&p.idle)-took, 0)
}

// afterError returns the delay before another try, if there is to be one.
func (p *pacer) afterError(err error) (time.Duration, bool) {
	after, ok := transient(err)
	if !ok {
		return 0, false
	}
	if p.downSince.IsZero() {
		p.downSince = time.Now()
	}
	left := p.RetryFor - time.Since(p.downSince)
	return min(max(nextBackoff(&p.retry), after), left), left > 0
}

func nextBackoff(b **backoff.ExponentialBackOff) time.Duration {
	if *b == nil {
		*b = backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(100*time.Millisecond),
			backoff.WithRandomizationFactor(0.25),
			backoff.WithMaxInterval(4*time.Second), // 5 s with the jitter
			backoff.WithMaxElapsedTime(0),          // or it gives up after 15 minutes
		)
	}
	return (*b).NextBackOff()
}
