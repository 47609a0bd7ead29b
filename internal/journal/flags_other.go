//go:build !linux

package journal

// Raise implements [Flags]. These systems have no folder that is sure to be in memory.
func (Dir) Raise(string) {}

// Lower implements [Flags].
func (Dir) Lower(string) error { return nil }

// IsUp implements [Flags].
func (Dir) IsUp(string) bool { return false }
