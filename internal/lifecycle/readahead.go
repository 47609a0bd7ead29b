package lifecycle

import (
	"sync"

	"mcptask/internal/journal"
)

// ReadAheadRows is how many rows to give to [Runner.ReadAhead] at a time.
const ReadAheadRows = 64

// ReadAhead reads the keys of the submissions that are checked next, all at once,
// so that a shared journal does not cost one round trip for each.
func (r *Runner) ReadAhead(next []*Submission) {
	if !r.Journal.IsShared() {
		return
	}
	entries, errs := make([]*journal.Entry, len(next)), make([]error, len(next))
	var reading sync.WaitGroup
	for i, s := range next {
		if s.keyed() && s.Server != nil {
			reading.Go(func() {
				entries[i], errs[i] = r.Journal.Get(r.ctx, s.Server.Origin.Folder, journal.Ref{Key: s.Key})
			})
		}
	}
	reading.Wait()
	r.readAhead = map[*Submission]*journal.Entry{}
	for i, s := range next {
		if errs[i] == nil { // Check reads it again, and reports the error.
			r.readAhead[s] = entries[i]
		}
	}
}

// earlierForCheck is [Runner.earlier], but may answer from what was read ahead. Nothing is sent on its word.
func (r *Runner) earlierForCheck(s *Submission) (*journal.Entry, error) {
	earlier, isRead := r.readAhead[s]
	switch {
	case !isRead:
		return r.earlier(r.ctx, s)
	case earlier == nil:
		return nil, nil
	}
	return r.ifSameCall(r.ctx, s, earlier)
}
