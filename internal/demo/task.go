package demo

import (
	"slices"
	"sync"
	"time"
)

type status string

const (
	working       status = "working"
	inputRequired status = "input_required"
	completed     status = "completed"
	failed        status = "failed"
	cancelled     status = "cancelled"
)

// pollInterval is the pace suggested to clients.
const pollInterval = 250 * time.Millisecond

// task carries out a plan. It runs on timers, so that a waiting task costs no goroutine.
type task struct {
	id      string
	created time.Time
	plan    plan

	mu       sync.Mutex
	history  []state // never empty once started
	timer    *time.Timer
	watchers []*func(state)
}

// state is a task at one moment.
type state struct {
	status  status
	message string
	at      time.Time
	result  *toolResult // if completed
}

func (s state) ended() bool { return s.status != working && s.status != inputRequired }

func (s state) refused() bool { return s.result != nil && s.result.IsError }

func (t *task) start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.plan.question == "" {
		t.run(0)
		return
	}
	t.become(state{status: working, message: "checking"})
	t.become(state{status: inputRequired, message: "waiting for approval"})
}

// run begins step i, or ends the task after the last. The caller holds the lock.
func (t *task) run(i int) {
	switch {
	case i < len(t.plan.steps):
		t.become(state{status: working, message: t.plan.steps[i].message})
		t.timer = time.AfterFunc(t.plan.steps[i].takes, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if !t.last().ended() {
				t.run(i + 1)
			}
		})
	case t.plan.failure != nil:
		t.become(state{status: failed, message: t.plan.failure.Message})
	default:
		t.become(state{status: completed, result: t.plan.result})
	}
}

// become records a new state and tells the watchers. The caller holds the lock.
func (t *task) become(s state) {
	s.at = time.Now()
	t.history = append(t.history, s)
	for _, tell := range t.watchers {
		(*tell)(s)
	}
}

func (t *task) last() state { return t.history[len(t.history)-1] }

// states returns every state so far, oldest first.
func (t *task) states() []state {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.history // only ever appended to
}

func (t *task) state() state {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last()
}

// watch calls tell with the present state and each later one, until stop is called.
// tell runs under the task's lock and must not block.
func (t *task) watch(tell func(state)) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tell(t.last())
	t.watchers = append(t.watchers, &tell)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watchers = slices.DeleteFunc(t.watchers, func(w *func(state)) bool { return w == &tell })
	}
}

// answer settles the task's question. Answers after the first are ignored.
func (t *task) answer(approved bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.last().status != inputRequired:
	case approved:
		t.run(0)
	default:
		t.become(state{status: completed, result: text("not approved").asError()})
	}
}

// cancel stops the task, and reports whether it was still going.
func (t *task) cancel() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last().ended() {
		return false
	}
	if t.timer != nil {
		t.timer.Stop()
	}
	t.become(state{status: cancelled, message: "cancelled on request"})
	return true
}

// ttl is how long the task is promised to be kept: an hour more than its work takes.
func (t *task) ttl() time.Duration {
	ttl := time.Hour
	for _, s := range t.plan.steps {
		ttl += s.takes
	}
	return ttl
}

// fields returns what both eras say about a task.
func (t *task) fields(s state) object {
	fields := object{
		"taskId":        t.id,
		"status":        s.status,
		"createdAt":     timestamp(t.created),
		"lastUpdatedAt": timestamp(s.at),
	}
	if s.message != "" {
		fields["statusMessage"] = s.message
	}
	return fields
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
