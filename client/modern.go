package client

import (
	"context"
)

// A modernTask is a task of the 2026-07-28 extension. Its result and its
// questions come inside tasks/get.
type modernTask struct{ *Task }

func (t *modernTask) get(ctx context.Context, _ bool) (State, error) {
	if state, ok := readModern(readTask(t.session.hub.takeEnding(&t.inbox))); ok {
		return state, nil
	}
	result, err := t.session.ask(ctx, "tasks/get", params{TaskID: t.id})
	if err != nil {
		return State{}, taskFault(err)
	}
	task := readTask(result)
	state, ok := readModern(task)
	switch {
	case task.TaskID != nil && task.TaskID.Text() != t.id:
		return State{}, t.broken("the server answered about another task")
	case state.Status == Unknown:
		return State{}, unknownStatus(task)
	case !ok:
		return State{}, t.broken("the server gives the task in a form, or with a result, that we do not know")
	}
	return state, nil
}

// readModern reports false unless the task is whole.
func readModern(task wireTask) (State, bool) {
	state := task.state()
	if kind := task.ResultType.Text(); kind != "" && kind != "complete" && kind != "task" {
		return state, false
	}
	if !state.Status.Ended() {
		return state, state.Status != Unknown
	}
	state, hasResult := state.withResult(task.Result)
	return state, hasResult || state.Status != Completed
}

// unknownStatus is ridden out like an outage: the word may be a passing one.
func unknownStatus(task wireTask) error {
	e := errorf(Unreachable, "the server gives the task the unknown status %q", excerpt(task.Status.Text()))
	e.transient = true
	return e
}

func (t *modernTask) answer(ctx context.Context, responses map[string]Response) error {
	if _, err := t.session.ask(ctx, "tasks/update", params{TaskID: t.id, InputResponses: responses}); err != nil {
		return t.answerFault(ctx, err)
	}
	for key := range responses {
		t.mark.answer(key)
	}
	return nil
}

// answerFault tells a refused answer from an unknown task, which share a code.
func (t *modernTask) answerFault(ctx context.Context, err error) error {
	e := asError(err)
	if e.transient || e.Kind != Unreachable {
		return e
	}
	state, err := t.get(ctx, false)
	if err != nil || state.Status.Ended() {
		return err
	}
	return &Error{Kind: Failure, Message: "the server refused the answer: " + e.Message, Code: e.Code, Data: e.Data}
}

func (t *modernTask) cancel(ctx context.Context) (State, error) {
	_, err := t.session.ask(ctx, "tasks/cancel", params{TaskID: t.id})
	return t.afterCancel(ctx, taskFault(err))
}

func (t *modernTask) close() {}
