package client

import (
	"context"
	"slices"
	"time"

	"mcptask/internal/jsonx"
)

const (
	// maxOpenResults bounds the tasks/result requests left open for questions.
	maxOpenResults = 12
	// questionPatience is how long a look waits for a question that the status announces.
	questionPatience = 2 * time.Second
	// resultTimeout bounds tasks/result once the task has ended.
	resultTimeout = 2 * time.Minute
)

// A legacyTask is a task of 2025-11-25. Its result comes from tasks/result, and
// its questions come as requests from the server, each only once.
type legacyTask struct {
	*Task
	result *flight // tasks/result, opened early so that the server can ask
}

func (t *legacyTask) get(ctx context.Context, _ bool) (State, error) {
	t.session.listen(ctx, t.mark.Cursor, false)
	t.collect(false)
	knownBefore := len(t.mark.Questions)
	reply, err := t.session.ask(ctx, "tasks/get", params{TaskID: t.id})
	if err = taskFault(err); err != nil {
		if asError(err).Kind == NotFound && t.resultOutlivesTask(ctx) {
			return t.finish(ctx, State{Status: Completed})
		}
		return State{}, err
	}
	task := readTask(reply)
	state := task.state()
	switch {
	case task.TaskID != nil && task.TaskID.Text() != t.id:
		return State{}, t.broken("the server answered about another task")
	case state.Status == Unknown:
		return State{}, unknownStatus(task)
	case state.Status.Ended():
		return t.finish(ctx, state)
	case state.Status == InputRequired:
		return t.awaitQuestion(ctx, state, knownBefore), nil
	}
	// A question that held the task up no longer does: it was answered, or it timed out.
	t.mark.Questions = slices.DeleteFunc(t.mark.Questions, func(q question) bool { return q.Blocking })
	t.collect(false)
	return t.withQuestions(state), nil
}

// resultOutlivesTask is true if the server dropped the task once its result was
// read: by us, or by an earlier command whose reply a keeper still has.
func (t *legacyTask) resultOutlivesTask(ctx context.Context) bool {
	if t.result == nil && t.session.stream != nil && t.openResult() {
		t.result.within(ctx, time.Second)
	}
	return t.result.succeeded()
}

// awaitQuestion opens the streams on which the server may ask, and gives it a moment to.
func (t *legacyTask) awaitQuestion(ctx context.Context, state State, knownBefore int) State {
	if t.collect(true) == 0 {
		if !t.session.listen(ctx, t.mark.Cursor, true) || !t.openResult() {
			state.Status = Working // its turn will come
			return state
		}
		patience := questionPatience
		if len(t.mark.Answered) > 0 {
			patience = 0 // the status may only lag behind our answer
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		for ctx.Err() == nil && t.collect(true) == 0 && !t.result.succeeded() {
			pause(ctx, patience, t.inbox.news())
		}
	}
	for i := range t.mark.Questions {
		// One that came during the look may belong to a later pause, unless it is the first.
		t.mark.Questions[i].Blocking = t.mark.Questions[i].Blocking || i < knownBefore || len(t.mark.Answered) == 0
	}
	return t.withQuestions(state)
}

// openResult leaves tasks/result open, and reports false if too many are.
func (t *legacyTask) openResult() bool {
	if t.result != nil && (!t.result.landed() || t.result.err == nil) {
		return true
	}
	open := &t.client.results
	if open.Add(1) > maxOpenResults {
		open.Add(-1)
		return false
	}
	request := t.client.newRequest(Legacy, "tasks/result", params{TaskID: t.id})
	request.Timeout = 0
	t.result = t.client.fly(t.session.conn.Call, request, func(f *flight) {
		if open.Add(-1); f.err == nil {
			t.inbox.notify()
		}
	})
	return true
}

// finish adds the result to the state of an ended task.
func (t *legacyTask) finish(ctx context.Context, state State) (State, error) {
	if state.Status == Cancelled {
		return state, nil
	}
	result, err := t.fetchResult(ctx)
	if err != nil {
		e := asError(err)
		switch {
		case e.cause == nil || isOutage(e.cause) || t.session.lost(err):
			return State{}, e
		case state.Status == Failed:
			state.Error = refusal(e.cause.RPC)
			return state, nil
		case asError(taskFault(e)).Kind == NotFound:
			return State{}, e
		}
		return State{}, t.broken("the task has completed, but the server refuses its result: %v", err)
	}
	state, ok := state.withResult(result)
	if !ok && state.Status == Completed {
		return State{}, t.broken("the task has completed, but the server gives no result that we know")
	}
	return state, nil
}

func (t *legacyTask) fetchResult(ctx context.Context) (jsonx.View, error) {
	if early := t.result; early != nil {
		t.result = nil
		if early.within(ctx, time.Second) && early.err == nil {
			return early.result, nil
		}
		early.abort()
	}
	request := t.client.newRequest(Legacy, "tasks/result", params{TaskID: t.id})
	request.Timeout = max(request.Timeout, resultTimeout)
	return t.session.conn.Call(ctx, request)
}

func (t *legacyTask) answer(ctx context.Context, responses map[string]Response) error {
	return t.reply(ctx, responses)
}

func (t *legacyTask) cancel(ctx context.Context) (State, error) {
	if t.mark.NoCancel {
		return t.afterCancel(ctx, errorf(Failure, "the server does not offer tasks/cancel"))
	}
	reply, err := t.session.ask(ctx, "tasks/cancel", params{TaskID: t.id})
	if state := readTask(reply).state(); state.Status == Cancelled {
		return state, nil // the server may have dropped the task already
	}
	return t.afterCancel(ctx, taskFault(err))
}

// close keeps any question that is on its way, since none is sent twice.
func (t *legacyTask) close() {
	if s := t.session; s != nil && !t.last.Status.Ended() {
		s.linger()
		t.collect(false)
		t.mark.Cursor = s.listener.cursor.String()
	}
	t.result.abort()
}
