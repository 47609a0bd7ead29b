package evidence

import (
	"strings"
	"time"
)

// Work has ended only if the server gives a terminal status (Ended) of this
// very work. A failure to read the status or to fetch the result ends nothing.
//
// A server that restarts may give an old id to new work, so a reply is about
// this very work only if it has the task's id and one of these holds:
//
//   - It comes from the stdio process that made the task.
//   - Its createdAt is the one that we first saw (SameCreation).
//   - It comes over HTTP, and createdAt can tell nothing: the server gives
//     none, or a new one in each reply.
//   - It comes from another stdio process, createdAt can tell nothing, and the
//     id is too random to be given twice (RandomID).

// Ended reports whether a task's status is a terminal one.
func Ended(status string) bool {
	return status == "completed" || status == "failed" || status == "cancelled"
}

// SameCreation reports whether two values of createdAt, in the order in which
// we saw them, name one moment. A server may stamp its first reply a little
// apart from what it stores, and its store may keep only whole seconds.
func SameCreation(first, later string) bool {
	a, errA := time.Parse(time.RFC3339Nano, first)
	b, errB := time.Parse(time.RFC3339Nano, later)
	if errA != nil || errB != nil {
		return first == later
	}
	// Work that took over the id was made after ours, so little is allowed in that direction.
	allowed := 2 * time.Millisecond
	if !strings.Contains(first, ".") || !strings.Contains(later, ".") {
		allowed = time.Second
	}
	return b.Sub(a) > -time.Second && b.Sub(a) < allowed
}

// RandomID reports whether id looks like a UUID or a random token, and not like
// a name with a counter. Random ids often alternate between digits, small
// letters and capitals.
func RandomID(id string) bool {
	changes, last := 0, ' '
	for _, r := range id {
		class := last
		switch {
		case '0' <= r && r <= '9':
			class = '0'
		case 'a' <= r && r <= 'z':
			class = 'a'
		case 'A' <= r && r <= 'Z':
			class = 'A'
		}
		if class != last {
			changes++
		}
		last = class
	}
	return len(id) >= 16 && changes >= 7
}
