package lifecycle

import (
	"time"

	"mcptask/client"
	"mcptask/internal/evidence"
	"mcptask/internal/phase"
	"mcptask/poll"
)

const (
	// missingAfter is how long a server must go on denying work before it is believed.
	// A replica that lags, or a store that restarts, denies it for a moment too.
	missingAfter = 3 * time.Second
	// minDenials keeps two replies with an outage between them from counting as that long.
	minDenials   = 4
	missingPause = 500 * time.Millisecond
)

// denials are the replies in a row which say that the work is not found.
type denials struct {
	since time.Time
	count int
}

func (d denials) areEnough() bool {
	return d.count >= minDenials && time.Since(d.since) >= missingAfter
}

// confirmMissing is the one place that concludes that work is gone. Its evidence:
//
//   - The server has denied the work for missingAfter, and said nothing else of it.
//   - It denies it again, after an earlier command concluded so.
//   - The client is certain: the process that held it is dead and a new one does
//     not know it, or its id now names other work.
//
// One reply is never enough. Nor are a TTL, or trouble on this machine.
func (w *work) confirmMissing(denial error) (poll.Next, error) {
	if w.denials.count == 0 {
		w.denials.since = time.Now()
	}
	w.denials.count++
	if w.adoptEnding() { // Another process saw it end before the server dropped it.
		return done, nil
	}
	confirmed := w.entry.Phase == phase.Missing || evidence.CertainlyGone(denial) || w.denials.areEnough()
	if !confirmed && !w.hasEnded() {
		return w.againIn(missingPause), nil
	}
	return poll.Next{}, w.markMissing(denial)
}

// markMissing keeps the journal from showing the work as going on, and returns the reason.
func (w *work) markMissing(reason error) error {
	e := w.entry
	if !e.HasHandle() || w.hasEnded() || e.Phase == phase.Missing {
		return reason
	}
	w.enter(phase.Missing, client.State{})
	if !e.IsStored() {
		return reason // A mistyped id is not worth an entry.
	}
	if err := w.save(); err != nil {
		return err
	}
	if w.hasEnded() {
		return nil
	}
	return reason
}
