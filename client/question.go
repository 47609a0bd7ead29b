package client

import (
	"context"
	"encoding/json"
	"slices"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

const (
	elicitMethod = "elicitation/create"
	relatedTask  = metaPrefix + "related-task"
)

// A question is a legacy server's elicitation request.
type question struct {
	ID     json.RawMessage `json:"id"`
	Params json.RawMessage `json:"params"`
	// Blocking is set once the task was seen waiting for it.
	Blocking bool `json:"blocking,omitempty"`
}

func (q question) key() string { return questionKey(jsonx.View(q.ID)) }

func questionKey(requestID jsonx.View) string { return "request-" + requestID.Text() }

// collect moves the questions that have come for the task into its bookmark,
// and returns how many are open. Waiting says that the server shows the task
// as waiting for input.
func (t *Task) collect(waiting bool) int {
	hub := &t.session.hub
	own, guesses := hub.questionsFor(&t.inbox, waiting)
	for _, q := range own {
		t.mark.ask(q)
	}
	t.guesses = guesses
	t.mark.Questions = slices.DeleteFunc(t.mark.Questions, func(q question) bool { return hub.isSettled(q.key()) })
	return len(t.openQuestions())
}

func (t *Task) openQuestions() []question {
	if len(t.mark.Questions) > 0 {
		return slices.Clone(t.mark.Questions)
	}
	return t.guesses
}

// withQuestions shows the open questions, whatever status the server gave.
func (t *Task) withQuestions(state State) State {
	if len(t.openQuestions()) > 0 {
		state.Status, state.InputRequests = InputRequired, map[string]InputRequest{}
	}
	for _, q := range t.openQuestions() {
		state.InputRequests[q.key()] = InputRequest{Method: elicitMethod, Params: q.Params}
	}
	return state
}

// reply answers legacy questions by their request ids.
func (t *Task) reply(ctx context.Context, responses map[string]Response) error {
	if t.session.id != t.mark.Session {
		t.mark.Questions = nil
		return errorf(NotFound, "the question was lost with its session")
	}
	for _, q := range t.openQuestions() {
		response, given := responses[q.key()]
		if !given {
			continue
		}
		result := struct {
			Response
			Meta map[string]params `json:"_meta,omitempty"`
		}{Response: response}
		if t.kind == KindTask {
			result.Meta = map[string]params{relatedTask: {TaskID: t.id}}
		}
		encoded, err := jsonx.Marshal(result)
		if err != nil {
			return errorf(Usage, "the answer is not JSON: %v", err)
		}
		if err := t.session.tell(ctx, wire.Frame{ID: jsonx.View(q.ID), Result: encoded}); err != nil {
			return t.replyFault(err)
		}
		t.mark.answer(q.key())
		t.session.hub.settle(q.key())
	}
	return nil
}

func (t *Task) replyFault(err error) error {
	e := asError(err)
	if w := e.cause; e.Kind == Unreachable && w.Status != 0 && w.Refused() && !w.Page && !t.session.lost(err) {
		e.Kind, e.transient, e.Message = Failure, false, "the server refused the answer: "+e.Message
	}
	return e
}

// dismissQuestions frees whatever on the server waits for an answer.
func (t *Task) dismissQuestions(ctx context.Context) {
	responses := map[string]Response{}
	for _, q := range t.mark.Questions {
		responses[q.key()] = Response{Action: Cancel}
	}
	_ = t.reply(ctx, responses) // a courtesy
}
