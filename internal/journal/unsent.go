package journal

// Syncing an intent takes long enough that a kill often falls between it and
// the call. So a flag goes up before the intent is written, and comes down just
// before the call leaves. An intent whose flag is still up was never sent.

// Flags are names that can be lost, but never come back once they are down:
// not after a power cut, and not from a copy of the journal.
type Flags interface {
	// Raise may do nothing.
	Raise(name string)
	// Lower succeeds only if the flag is down.
	Lower(name string) error
	IsUp(name string) bool
}

func (e *Entry) flag() string { return "unsent-" + hash(e.Submission) }

// MarkUnsent comes before the intent of a submission that has never been sent.
func (j *Journal) MarkUnsent(e *Entry) { j.disk.Raise(e.flag()) }

// MarkSent must succeed before the call leaves.
func (j *Journal) MarkSent(e *Entry) error { return j.disk.Lower(e.flag()) }

// IsUnsent reports whether the intent's call provably never left. Hold its claim.
func (j *Journal) IsUnsent(e *Entry) bool { return j.disk.IsUp(e.flag()) }
