package journal

import (
	"context"
	"time"
)

// This file tells the machines of a shared journal whether a process that
// follows some work, a batch or a keeper, is still there.

// presenceLasts is how long one look is believed, so that it serves all of a process's work.
const presenceLasts = time.Second

type presence struct {
	isPresent bool
	seen      time.Time
}

func presenceName(process string) string { return "present/" + hash(process) }

// Announce shows that the process of this name is there, until leave is called
// or it dies. If the store fails, leave is nil.
func (j *Journal) Announce(ctx context.Context, process string) (leave func()) {
	leave, _ = j.claims.TryClaim(ctx, presenceName(process))
	return leave
}

// IsPresent reports whether a process has announced itself, and has neither left
// nor been watched in silence for 30 s. The journal must be shared.
func (j *Journal) IsPresent(ctx context.Context, process string) (bool, error) {
	s := j.sharing
	s.mu.Lock()
	last := s.presence[process]
	s.mu.Unlock()
	if time.Since(last.seen) < presenceLasts {
		return last.isPresent, nil
	}
	isPresent, err := j.claims.IsClaimed(ctx, presenceName(process))
	if err != nil {
		return false, readFault(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.presence[process] = presence{isPresent: isPresent, seen: time.Now()}
	return isPresent, nil
}
