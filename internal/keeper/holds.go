package keeper

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
	"mcptask/internal/phase"
)

const (
	// idleLimit is how long parked work is held, unless the server's TTL is longer.
	idleLimit = 24 * time.Hour
	// unreadableLimit is how long a job is held whose status we could not read, for a command with a better profile.
	unreadableLimit = time.Hour
)

// holds are the reasons for a keeper to live: the work that has not ended.
type holds struct {
	journal    *journal.Journal
	follower   *follower
	dropped    func()
	announcing sync.WaitGroup

	mu   sync.Mutex
	work map[journal.Ref]*hold
}

type hold struct {
	entry    journal.Entry // the journal's, once it has been seen there
	since    time.Time     // when it last changed
	followed bool
}

// expired is never true of work that the server says it is working on: a TTL is
// only the server's own promise, and some servers report one that they do not keep.
func (h *hold) expired() bool {
	e, idle := &h.entry, time.Since(h.since)
	switch {
	case e.Phase == phase.Running && e.HasHandle():
		return false
	case e.Phase == phase.Unreadable:
		return idle > unreadableLimit
	case e.Phase == phase.Ended && e.TTL() > 0: // The journal refused the result, so the server has the only copy.
		return idle > e.TTL()
	}
	return idle > max(idleLimit, e.TTL())
}

// newHolds calls dropped whenever there may be none left.
func newHolds(ctx context.Context, config Config, j *journal.Journal, relay *relay, dropped func()) *holds {
	h := &holds{journal: j, dropped: dropped, work: map[journal.Ref]*hold{}}
	h.follower = newFollower(ctx, config, h.journal, relay, h.followedToEnd)
	go h.reviewOften(ctx)
	if j.IsShared() {
		h.announcing.Go(func() { h.announce(ctx, config.Socket) })
	}
	return h
}

func (h *holds) close() {
	h.dropAll()
	h.follower.close()
	h.announcing.Wait()
}

// announce shows other machines that somebody follows the work that they wait for,
// from when there is any until ctx ends.
func (h *holds) announce(ctx context.Context, socket string) {
	var leave func()
	for ctx.Err() == nil {
		if leave == nil && !h.isEmpty() {
			leave = h.journal.Announce(ctx, socket)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	if leave != nil {
		leave()
	}
}

func (h *holds) isEmpty() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.work) == 0
}

func (h *holds) keep(e *journal.Entry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch held := h.work[e.Ref()]; {
	case h.work == nil:
	case held != nil && held.entry.Submission == e.Submission:
		version := held.entry.Version
		held.entry, held.since = *e, time.Now()
		held.entry.Version = version
	default:
		h.work[e.Ref()] = &hold{entry: *e, since: time.Now()}
	}
}

func (h *holds) drop(ref journal.Ref) {
	h.mu.Lock()
	delete(h.work, ref)
	h.mu.Unlock()
	h.dropped()
}

// dropAll also turns away any more.
func (h *holds) dropAll() {
	h.mu.Lock()
	h.work = nil
	h.mu.Unlock()
	h.dropped()
}

// follow watches work that no command waits for any more. A call is only
// held: the relay keeps its questions and its reply for the next command.
func (h *holds) follow(ref journal.Ref) {
	h.review(ref)
	h.mu.Lock()
	defer h.mu.Unlock()
	if held := h.work[ref]; held != nil && !held.followed && held.entry.Kind != client.KindCall {
		held.followed = true
		h.follower.follow(held.entry)
	}
}

func (h *holds) followedToEnd(r *lifecycle.Record) {
	h.mu.Lock()
	if held := h.work[r.Ref()]; held != nil && held.entry.Submission == r.Submission {
		held.entry, held.since, held.followed = r.Entry, time.Now(), false
		if stillNeeded := r.Phase == phase.Unreadable || r.Phase == phase.Ended && r.Unsaved; !stillNeeded {
			delete(h.work, r.Ref())
		}
	}
	h.mu.Unlock()
	h.dropped()
}

// reviewOften drops the work that has ended elsewhere, been forgotten or expired.
func (h *holds) reviewOften(ctx context.Context) {
	for {
		h.mu.Lock()
		work := slices.Collect(maps.Keys(h.work))
		h.mu.Unlock()
		for _, ref := range work {
			h.review(ref)
		}
		h.dropped()
		select {
		case <-time.After(time.Second + time.Duration(len(work))*10*time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
}

func (h *holds) review(ref journal.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.work[ref]
	if held == nil {
		return
	}
	before := held.entry
	h.mu.Unlock() // A shared journal may stall, which must not hold up the relay.
	e, err := h.journal.Get(context.Background(), before.Server.Folder, ref)
	h.mu.Lock()
	if h.work[ref] != held {
		return
	}
	forgotten := e == nil && err == nil && before.IsStored()
	// Any other entry has yet to catch up with what the command told us.
	isCurrent := e != nil && e.Submission == held.entry.Submission && !e.Updated.Before(held.entry.Updated) && e.Phase != phase.Sending
	if isCurrent && e.Version != held.entry.Version {
		held.entry, held.since = *e, time.Now()
	}
	if forgotten || held.expired() || isCurrent && e.Phase == phase.Ended {
		delete(h.work, ref)
	}
}
