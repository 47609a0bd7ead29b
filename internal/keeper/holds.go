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
)

// idleLimit is how long work without a TTL is held while nothing happens to it.
const idleLimit = 24 * time.Hour

// holds are the reasons for a keeper to live: the work that has not ended.
type holds struct {
	journal  *journal.Journal
	follower *follower
	dropped  func()

	mu   sync.Mutex
	work map[journal.Ref]*hold
}

type hold struct {
	entry    journal.Entry
	since    time.Time
	stored   bool // it has been seen in the journal
	followed bool
	ended    bool // on the server, which still has the only copy of the result
}

// newHolds calls dropped whenever there may be none left.
func newHolds(ctx context.Context, config Config, relay *relay, dropped func()) *holds {
	h := &holds{journal: journal.New(config.Journal), dropped: dropped, work: map[journal.Ref]*hold{}}
	h.follower = newFollower(ctx, config, h.journal, relay, h.followedToEnd)
	go h.reviewOften(ctx)
	return h
}

func (h *holds) close() {
	h.dropAll()
	h.follower.close()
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
		held.entry, held.since = *e, time.Now()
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
		h.follower.follow(held.entry, held.stored)
	}
}

func (h *holds) followedToEnd(r *lifecycle.Record) {
	h.mu.Lock()
	if held := h.work[r.Ref()]; held != nil && held.entry.Submission == r.Submission {
		if held.ended = true; r.Stored || !r.Status.Ended() {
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
	e, err := h.journal.Get(held.entry.Server.Folder, ref)
	forgotten := e == nil && err == nil && held.stored
	if e == nil || e.Submission != held.entry.Submission || e.Status == client.Unknown {
		e = &held.entry // the journal is yet to catch up, or cannot
	} else {
		held.stored = true
	}
	expired := (held.ended || !held.followed) && time.Since(e.Started) > e.TTL() // else its follower knows better
	if e.TTL() == 0 {
		expired = (e.Status != client.Working || held.ended || e.Kind == client.KindCall) && time.Since(held.since) > idleLimit
	}
	if forgotten || expired || e.Status.Ended() {
		delete(h.work, ref)
	}
}
