package client

import (
	"slices"
	"sync"
	"sync/atomic"

	"mcptask/internal/jsonx"
)

// maxEarly bounds what a session remembers of tasks that nobody watches.
const maxEarly = 1000

// An inbox is where a session leaves news for one task.
type inbox struct {
	wake        func()
	subscribed  atomic.Bool // the server has promised to push
	hadQuestion atomic.Bool
	makesTask   atomic.Bool // its call asked for a task

	once   sync.Once
	signal chan struct{}

	// Guarded by the hub.
	owner   string
	arrival int // its place among all that have joined the hub
	lastTip string
	ending  jsonx.View
}

func (i *inbox) news() chan struct{} {
	i.once.Do(func() { i.signal = make(chan struct{}, 1) })
	return i.signal
}

func (i *inbox) notify() {
	select {
	case i.news() <- struct{}{}:
	default:
	}
	if i.wake != nil {
		i.wake()
	}
}

// A hub routes what a server sends unasked to the work that it concerns. An
// owner is a task id, a callOwner, or empty where the server named none.
type hub struct {
	mu        sync.Mutex
	inboxes   map[string]*inbox
	arrivals  int
	questions []heldQuestion
	settled   map[string]bool
	early     map[string]bool // tasks whose news may have overtaken their handle
}

func (h *hub) add(owner string, in *inbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inboxes == nil {
		h.inboxes = map[string]*inbox{}
	}
	if h.arrivals++; in.arrival == 0 {
		in.arrival = h.arrivals
	}
	in.owner, h.inboxes[owner] = owner, in
	if h.early[owner] || slices.ContainsFunc(h.questions, func(q heldQuestion) bool { return q.owner == owner || q.owner == "" }) {
		in.notify()
	}
}

// remove returns how many inboxes are left.
func (h *hub) remove(in *inbox) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inboxes[in.owner] == in {
		delete(h.inboxes, in.owner)
	}
	if slices.ContainsFunc(h.questions, heldQuestion.isNameless) { // one candidate fewer
		for _, other := range h.inboxes {
			other.notify()
		}
	}
	return len(h.inboxes)
}

func (h *hub) size() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.inboxes)
}

func (h *hub) wakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, in := range h.inboxes {
		in.notify()
	}
}

// status passes on a pushed status. It is a tip to look, not the state itself,
// so a late or repeated one moves nothing backwards; only an ending is kept.
func (h *hub) status(raw jsonx.View, modern bool) {
	task := readTask(raw)
	tip := string(task.Status) + string(task.StatusMessage) + string(task.InputRequests)
	h.mu.Lock()
	defer h.mu.Unlock()
	in := h.inboxes[task.TaskID.Text()]
	if in == nil && Status(task.Status.Text()) != Working {
		if h.early == nil || len(h.early) >= maxEarly {
			h.early = map[string]bool{}
		}
		h.early[task.TaskID.Text()] = true
	}
	if in == nil || (in.lastTip == tip && Status(task.Status.Text()) != InputRequired) {
		return
	}
	if in.lastTip = tip; modern && task.state().Status.Ended() {
		in.ending = raw
	}
	in.notify()
}

func (h *hub) takeEnding(in *inbox) jsonx.View {
	h.mu.Lock()
	defer h.mu.Unlock()
	ending := in.ending
	in.ending = nil
	return ending
}
