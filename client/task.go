package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mcptask/poll"
)

// A Task is one piece of work, in any style. It begins as a call, and becomes
// a task or a job if the server answers with one. Use it from one goroutine
// at a time, and close it.
type Task struct {
	client  *Client
	id      string // the server's
	alias   string
	kind    Kind
	era     Era
	mark    bookmark
	style   style
	session *session
	inbox   inbox
	last    State
	guesses []question // that may be its own

	brokenReplies int  // in a row
	cancelling    bool // the server has accepted a cancel
}

// A style is how one kind of work is read, answered and cancelled, in the
// session that the task has joined.
type style interface {
	get(ctx context.Context, block bool) (State, error)
	answer(ctx context.Context, responses map[string]Response) error
	cancel(ctx context.Context) (State, error)
	close()
}

// Attach returns the work that h names. It sends nothing.
func (c *Client) Attach(h Handle) (*Task, error) {
	mark, err := h.bookmark()
	if err != nil {
		return nil, err
	}
	t := &Task{client: c, id: h.ID, kind: h.Kind, era: h.Era, mark: mark}
	if mark.ID != "" {
		t.id, t.alias = mark.ID, h.ID
	}
	if h.Kind == KindCall {
		if mark.Call == nil {
			return nil, errorf(OutcomeUnknown, "the call was sent and no answer was recorded, so it may have run")
		}
		t.style = &pendingCall{Task: t}
	}
	return t, nil
}

// Handle returns the task's handle. It changes as the work goes on, most of
// all when a question comes, so store it after each use of the task.
func (t *Task) Handle() Handle {
	h := Handle{ID: cmp.Or(t.alias, t.id), Kind: t.kind, Era: t.era}
	if !t.last.Status.Ended() && t.last.Status != Unknown {
		h.Resume = t.mark.String()
	}
	return h
}

// Rename gives the handle another ID than the server's. Some servers start
// their ids anew in each session.
func (t *Task) Rename(id string) { t.alias, t.mark.ID = id, t.id }

// Unsure reports whether the questions in the last state may be other work's:
// the server did not say whose they are. Answer them, but do not give up for them.
func (t *Task) Unsure() bool { return len(t.guesses) > 0 && len(t.mark.Questions) == 0 }

// Merge adds what another process has been asked, and has answered, of the same work.
func (t *Task) Merge(h Handle) {
	if mark, err := h.bookmark(); err == nil && h.Kind == t.kind {
		t.mark.merge(mark)
	}
}

// Watch has wake called, from any goroutine, whenever a look would find news.
// Call it before any other method. Wake must not block.
func (t *Task) Watch(wake func()) { t.inbox.wake = wake }

// Next says when to look again, given the last look. For watched work, it also
// asks a server that can push to do so until then.
func (t *Task) Next() poll.Next {
	if t.kind == KindTask && t.session != nil && !t.last.Status.Ended() {
		t.session.subscribe(&t.inbox)
	}
	return poll.Next{Done: t.last.Status.Ended(), After: t.last.PollInterval(), Pushed: t.inbox.subscribed.Load()}
}

// Get takes one look. The state of ended work holds its result.
func (t *Task) Get(ctx context.Context) (State, error) { return t.look(ctx, false) }

// Await is Get, except that a server with a long poll may hold the answer back
// until there is news.
func (t *Task) Await(ctx context.Context) (State, error) { return t.look(ctx, true) }

func (t *Task) look(ctx context.Context, block bool) (State, error) {
	return t.read(ctx, func() (State, error) { return t.style.get(ctx, block) })
}

// Cancel asks the server to cancel, and returns the state that follows. The
// work may still be going on, or may have ended otherwise.
func (t *Task) Cancel(ctx context.Context) (State, error) {
	if t.cancelling { // only the look after it failed
		return t.Get(ctx)
	}
	return t.read(ctx, func() (State, error) { return t.style.cancel(ctx) })
}

func (t *Task) read(ctx context.Context, look func() (State, error)) (State, error) {
	if t.last.Status.Ended() {
		return t.last, nil
	}
	var state State
	err := t.inSession(ctx, func() (err error) {
		state, err = look()
		return err
	})
	if e, ok := errors.AsType[*Error](err); ok && e.Kind == NotFound && t.cancelling {
		state, err = State{Status: Cancelled, StatusMessage: "the server dropped the work when it was cancelled"}, nil
	}
	if err != nil {
		return State{}, err
	}
	t.brokenReplies = 0
	return t.settle(ctx, state), nil
}

// Answer sends responses to some of the questions in the last state. If they
// were asked of the call itself, it only notes them; see [Task.Unsent].
func (t *Task) Answer(ctx context.Context, responses map[string]Response) error {
	return t.inSession(ctx, func() error { return t.style.answer(ctx, responses) })
}

// Answered reports whether the question under key has had its answer. A server
// may go on showing it for a while.
func (t *Task) Answered(key string) bool { return slices.Contains(t.mark.Answered, key) }

// Close stops watching. The work goes on, and Handle stays valid.
func (t *Task) Close() {
	if t.style != nil {
		t.style.close()
	}
	for _, q := range t.guesses { // none is sent twice
		t.mark.ask(q)
	}
	t.leave()
}

// broken is the error of a reply that makes no sense. A few are let pass, since
// a server may show a task as ended just before it has stored the result.
func (t *Task) broken(format string, args ...any) error {
	e := errorf(Unreachable, format, args...)
	t.brokenReplies++
	e.transient = t.brokenReplies <= 5
	return e
}

// settle notes the state. A task that was to make a job is followed into it.
func (t *Task) settle(ctx context.Context, state State) State {
	if t.kind == KindTask && t.mark.Call != nil && state.OK() {
		state = t.lookForJob(ctx, state)
	}
	if t.last = state.explained(); state.Status.Ended() || state.Status == Unknown {
		t.mark.Call = nil
	}
	return t.last
}

// afterCancel reads the work after a cancel that ended in err. Servers refuse
// to cancel ended work and unknown work in the same words.
func (t *Task) afterCancel(ctx context.Context, err error) (State, error) {
	if err == nil {
		t.cancelling = true
		return t.style.get(ctx, false)
	}
	e := asError(err)
	if e.Kind == Unauthorised || (e.cause != nil && (isOutage(e.cause) || t.session.lost(err))) {
		return State{}, err
	}
	state, err := t.style.get(ctx, false)
	if err != nil || state.Status.Ended() {
		return state, err
	}
	return State{}, &Error{Kind: Failure, Message: "the work was not cancelled: " + e.Message, Code: e.Code, Data: e.Data}
}
