package client

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptask/internal/jsonx"
)

const (
	// claimPatience is how long a question that names no task is kept for one
	// that shows input_required. Then all in the session see it: better to park
	// the wrong work too than to leave the right work hanging.
	claimPatience = time.Second
	// maxQuestions bounds what a session keeps for tasks that nobody watches.
	maxQuestions = 10_000
	maxEarly     = 1000
)

// An inbox is where a session leaves news for one task.
type inbox struct {
	wake        func()
	subscribed  atomic.Bool // the server has promised to push
	hadQuestion atomic.Bool

	once   sync.Once
	signal chan struct{}

	// Guarded by the hub.
	owner   string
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
	questions []heldQuestion
	settled   map[string]bool
	early     map[string]bool // tasks whose news may have overtaken their handle
}

type heldQuestion struct {
	question
	owner string
	since time.Time
}

func (h *hub) add(owner string, in *inbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inboxes == nil {
		h.inboxes = map[string]*inbox{}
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

func (h *hub) hold(owner string, q question) {
	h.mu.Lock()
	delete(h.settled, q.key())
	if len(h.questions) < maxQuestions {
		h.questions = append(h.questions, heldQuestion{question: q, owner: owner, since: time.Now()})
	}
	in := h.inboxes[owner]
	h.mu.Unlock()
	switch {
	case in != nil:
		in.notify()
	case owner == "":
		h.wakeAll()
		time.AfterFunc(claimPatience, h.wakeAll)
	}
}

// transfer gives a call's questions to the task that it became.
func (h *hub) transfer(from, to string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range h.questions {
		if h.questions[i].owner == from {
			h.questions[i].owner = to
		}
	}
}

// questionsFor hands over the inbox's questions, and shows it those that may be its own.
func (h *hub) questionsFor(in *inbox, waiting bool) []question {
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []question
	h.questions = slices.DeleteFunc(h.questions, func(q heldQuestion) bool {
		nameless := q.owner == ""
		own := q.owner == in.owner || (nameless && (len(h.inboxes) == 1 || (waiting && len(found) == 0)))
		if own || (nameless && time.Since(q.since) >= claimPatience) {
			found = append(found, q.question)
		}
		return own
	})
	return found
}

// settle notes that a question was answered or withdrawn.
func (h *hub) settle(key string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.settled == nil || len(h.settled) >= maxQuestions {
		h.settled = map[string]bool{}
	}
	h.settled[key] = true
	h.questions = slices.DeleteFunc(h.questions, func(q heldQuestion) bool { return q.key() == key })
}

func (h *hub) isSettled(key string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.settled[key]
}
