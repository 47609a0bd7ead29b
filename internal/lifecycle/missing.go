package lifecycle

import (
	"time"

	"mcptask/client"
	"mcptask/internal/phase"
	"mcptask/poll"
)

// missingPause is the time between looks at work that the server denies.
const missingPause = 500 * time.Millisecond

// confirmMissing polls again until the denials prove that the work is gone. If an
// earlier command has already marked it as missing, one denial is enough.
func (w *work) confirmMissing(denial error) (poll.Next, error) {
	confirmed := w.denials.Add(denial) || w.entry.Phase == phase.Missing
	if w.adoptEnding() { // Another process saw it end before the server dropped it.
		return done, nil
	}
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
