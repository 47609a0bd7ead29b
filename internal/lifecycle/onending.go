package lifecycle

// OnEnding is an [Observer] that hears only of each piece of work's last record.
type OnEnding func(*Record)

// Ended implements [Observer].
func (ended OnEnding) Ended(r *Record) error { ended(r); return nil }

// Changed implements [Observer].
func (OnEnding) Changed(*Record, bool) {}

// Unprinted implements [Observer].
func (OnEnding) Unprinted(*Record) {}

// Note implements [Observer].
func (OnEnding) Note(string) {}

// Warn implements [Observer].
func (OnEnding) Warn(string) {}
