package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcptask/client"
	"mcptask/poll"
)

const (
	// A server may go on showing a question after its answer, but not for longer than this.
	stalePatience = 10 * time.Second
	stalePolls    = 3
	// questionPatience is how long update waits for a question that has not come yet.
	questionPatience = 3 * time.Second
	// maxAnswers bounds what one command answers for one task.
	maxAnswers = 1000
)

// asking is the part of work that concerns its questions.
type asking struct {
	decisions  map[string]decision // so that nobody is asked twice
	answers    int
	staleSince time.Time // the server waits for input, but has no open question
	staleLooks int
	stale      map[string]client.InputRequest
	firstLook  time.Time
}

type decision struct {
	response *client.Response
	err      error
}

// withoutAnswered hides the questions that have had their answer.
func (w *work) withoutAnswered(state client.State) client.State {
	all := state.InputRequests
	state.InputRequests = maps.Clone(all)
	maps.DeleteFunc(state.InputRequests, func(key string, _ client.InputRequest) bool {
		return w.task.Handle().Kind != client.KindCall && w.task.Answered(key)
	})
	if state.Status != client.InputRequired || len(state.InputRequests) > 0 {
		w.staleSince, w.staleLooks, w.stale = time.Time{}, 0, nil
		return state
	}
	if w.staleLooks++; w.staleSince.IsZero() {
		w.staleSince = time.Now()
	}
	if w.stale = all; len(all) > 0 || w.answers > 0 {
		state.Status, state.StatusMessage = client.Working, ""
	}
	return state
}

// respond answers what can be answered, and parks the work if anything is left.
func (w *work) respond(ctx context.Context) (poll.Next, error) {
	if len(w.entry.InputRequests) == 0 {
		return w.withoutQuestions()
	}
	w.announce()
	responses, err := w.consult(ctx)
	switch {
	case ctx.Err() != nil:
		return poll.Next{}, context.Cause(ctx)
	case len(responses) > 0 && w.answers >= maxAnswers:
		return poll.Next{}, Errorf(InputRequired, "the task still asks after the limit of %d answers", maxAnswers)
	case len(responses) > 0 && w.rounds >= maxRounds:
		return poll.Next{}, Errorf(InputRequired, "the call still asks for input after the limit of %d rounds", maxRounds)
	case len(responses) > 0:
		return poll.Next{Now: true}, w.deliver(ctx, responses)
	case w.task.Unsure():
		return w.task.Next(), nil
	case err != nil:
		return poll.Next{}, Errorf(InputRequired, "%v", err)
	}
	return poll.Next{}, Errorf(InputRequired, "the work waits for an answer")
}

func (w *work) withoutQuestions() (poll.Next, error) {
	next := w.task.Next()
	switch {
	case w.staleSince.IsZero():
	case w.staleLooks <= stalePolls || time.Since(w.staleSince) < stalePatience:
		next.Pushed = false
		if next.After == 0 && w.staleLooks > stalePolls {
			next.After = time.Second
		}
	case len(w.stale) > 0:
		w.entry.Status, w.entry.InputRequests = client.InputRequired, w.stale
		return next, Errorf(InputRequired, "the task still asks a question that was answered; it is not answered twice")
	default:
		w.entry.Status = client.InputRequired
		return next, Errorf(InputRequired, "the task waits for input, but its question has not reached us; another client may have been asked")
	}
	return next, nil
}

// consult asks the policy about each open question. The error holds the reasons
// why answers that were offered cannot be sent.
func (w *work) consult(ctx context.Context) (map[string]client.Response, error) {
	task, err := w.record().JSON().MarshalJSON()
	if err != nil {
		return nil, err
	}
	if w.decisions == nil {
		w.decisions = map[string]decision{}
	}
	responses := map[string]client.Response{}
	for _, key := range slices.Sorted(maps.Keys(w.entry.InputRequests)) {
		d, decided := w.decisions[key]
		if !decided {
			d.response, d.err = w.Answers.Answer(ctx, key, w.entry.InputRequests[key], task)
			w.decisions[key] = d
		}
		if d.err != nil {
			err = errors.Join(err, fmt.Errorf("%s was not answered: %w", key, d.err))
		} else if d.response != nil {
			responses[key] = *d.response
		}
	}
	return responses, err
}

// deliver sends the responses that no other process has sent.
func (w *work) deliver(ctx context.Context, responses map[string]client.Response) error {
	if err := w.claim(ctx); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if w.adoptEnding() {
		return nil
	}
	w.mergeStored()
	state := w.entry.State
	state.InputRequests = maps.Clone(state.InputRequests)
	maps.DeleteFunc(responses, func(key string, _ client.Response) bool {
		delete(state.InputRequests, key)
		return w.task.Answered(key)
	})
	if len(responses) > 0 {
		// An answer that has left must be noted, even if we are stopped meanwhile.
		ctx, cancel := WithGrace(ctx, handleGrace)
		defer cancel()
		if err := w.task.Answer(ctx, responses); err != nil {
			return err
		}
	}
	if w.answers += len(responses); len(state.InputRequests) == 0 {
		state.Status, state.StatusMessage = client.Working, ""
	}
	w.observe(state)
	return nil
}

// update answers the open questions, all or none.
func (w *work) update(ctx context.Context) (poll.Next, error) {
	if w.firstLook.IsZero() {
		w.firstLook = time.Now()
	}
	if !w.task.Unsent() {
		if err := w.look(ctx, w.task.Get); err != nil || isFinal(w.entry) {
			return poll.Next{Done: true}, err
		}
	}
	if len(w.entry.InputRequests) == 0 {
		if w.acted = w.goal.Wait || w.task.Unsent(); w.acted {
			return poll.Next{Now: true}, nil
		}
		return poll.Next{Done: len(w.stale) > 0 || time.Since(w.firstLook) > questionPatience, After: 200 * time.Millisecond}, nil
	}
	responses, err := w.consult(ctx)
	switch {
	case ctx.Err() != nil:
		return poll.Next{}, context.Cause(ctx)
	case err != nil:
		return poll.Next{}, err
	case len(responses) == 0:
		return poll.Next{}, errors.New("none of the answers fits what is asked; nothing was sent")
	}
	if err := w.deliver(ctx, responses); err != nil {
		return poll.Next{}, err
	}
	w.acted = true
	return poll.Next{Now: true}, nil
}
