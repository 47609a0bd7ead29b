//go:build !linux

package file

// SetMark implements [store.Marks]. These systems have no folder that is sure to be in memory.
func (*Store) SetMark(string) {}

// ClearMark implements [store.Marks].
func (*Store) ClearMark(string) error { return nil }

// HasMark implements [store.Marks].
func (*Store) HasMark(string) bool { return false }
