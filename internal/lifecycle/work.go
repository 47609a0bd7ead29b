package lifecycle

import (
	"context"
	"encoding/json"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/poll"
)

// An Action is what a command does first with a piece of work.
type Action int

// The actions.
const (
	Advance Action = iota // send what is unsent and answer what is asked, until there is a handle
	Look
	Answer
	Cancel
	Watch       // only look, until the work ends or its TTL has passed
	ReadEvents  // of a job
	ReadDetails // of a job
)

// A Goal says how far to take a piece of work.
type Goal struct {
	First      Action
	Wait       bool // go on until the work ends
	Named      bool // a plain result is stored too, under an id of ours
	ExitStatus bool // of a look: exit as a wait would
}

// work is one piece of work. The lane runs its steps one at a time.
type work struct {
	*Runner
	server *Server
	goal   Goal
	lane   *poll.Lane
	loop   *poll.Loop

	submission *Submission // nil for earlier work
	given      *Record
	entry      *journal.Entry
	task       *client.Task
	release    func() // of the claim, while it is held

	opened    bool
	acted     bool // the goal's first action is done
	exists    bool // on the server, perhaps
	stored    bool // in the journal
	unsaved   bool // but not its latest state
	replayed  bool
	shown     shown
	toolReply json.RawMessage

	sending
	asking
}

func (w *work) step(ctx context.Context) (poll.Next, error) {
	if !w.opened {
		if err := w.open(ctx); err != nil {
			return poll.Next{}, err
		}
		w.opened = true
	}
	next, err := w.act(ctx)
	if w.entry.Kind != client.KindCall {
		w.unclaim()
	}
	if err == nil && !next.Done {
		w.announce()
	} else if err != nil && ctx.Err() == nil && w.goal.Wait {
		w.noteOutage(err)
	}
	return next, err
}

func (w *work) act(ctx context.Context) (poll.Next, error) {
	done := poll.Next{Done: true}
	switch first := w.goal.First; {
	case first == ReadEvents || first == ReadDetails:
		return done, w.readJobTool(ctx)
	case w.task == nil, isFinal(w.entry) && w.prepared == nil:
		return done, nil
	case first == Look:
		return done, w.look(ctx, w.task.Get)
	case first == Answer && !w.acted:
		return w.update(ctx)
	case first == Cancel && !w.acted:
		return w.cancel(ctx)
	case first == Cancel, first == Watch:
		return w.watch(ctx)
	}
	return w.advance(ctx)
}

// advance takes the next step towards a handle, or towards the end.
func (w *work) advance(ctx context.Context) (poll.Next, error) {
	var err error
	switch {
	case w.task.Unsent():
		err = w.send(ctx)
	case w.handleSuffices() && w.entry.Status != client.Unknown:
	case w.handleSuffices(), w.lane.Crowded():
		err = w.look(ctx, w.task.Get)
	default:
		err = w.look(ctx, w.task.Await)
	}
	switch {
	case err != nil:
		return poll.Next{}, err
	case isFinal(w.entry), w.handleSuffices():
		return poll.Next{Done: true}, nil
	}
	return w.respond(ctx)
}

// handleSuffices reports whether the work has a handle, and the goal asks for no more.
func (w *work) handleSuffices() bool { return !w.goal.Wait && w.entry.Kind != client.KindCall }

func (w *work) cancel(ctx context.Context) (poll.Next, error) {
	if w.entry.Status == client.Unknown { // a server may acknowledge the cancel of an id that it never knew
		if err := w.look(ctx, w.task.Get); err != nil || isFinal(w.entry) {
			return poll.Next{Done: true}, err
		}
	}
	if err := w.look(ctx, w.task.Cancel); err != nil {
		return poll.Next{}, err
	}
	w.acted = true
	return poll.Next{Done: isFinal(w.entry) || !w.goal.Wait}, nil
}

func (w *work) watch(ctx context.Context) (poll.Next, error) {
	if err := w.look(ctx, w.task.Get); err != nil || isFinal(w.entry) {
		return poll.Next{Done: true}, err
	}
	next, ttl := w.task.Next(), w.entry.TTL()
	if w.goal.First == Watch && ttl > 0 {
		// The looks close in on the TTL: the server may extend it, or drop the result at it.
		left := time.Until(w.entry.Started.Add(ttl))
		next.Done, next.Pushed = left <= 0, next.Pushed && left > time.Minute
		next.After = min(next.After, max(left/2, time.Millisecond))
	}
	return next, nil
}

// readJobTool puts what a job's tool says in place of the result, for this record only.
func (w *work) readJobTool(ctx context.Context) error {
	if w.task != nil {
		if err := w.look(ctx, w.task.Get); err != nil {
			return err
		}
	} else if err := w.attach(); err != nil {
		return err
	}
	read := w.task.JobEvents
	if w.goal.First == ReadDetails {
		read = w.task.JobDetails
	}
	result, err := read(ctx)
	if result != nil {
		w.toolReply = result
	}
	if err == nil && IsError(result) {
		return Errorf(client.Failure, "the server's tool answered with an error: %s", client.State{Result: result}.Data())
	}
	return err
}

func (w *work) look(ctx context.Context, look func(context.Context) (client.State, error)) error {
	if w.entry.Status == client.InputRequired || !w.staleSince.IsZero() {
		w.mergeStored() // another process may have been asked, or have answered
	}
	state, err := look(ctx)
	if err == nil {
		w.observe(state)
	}
	return err
}

// isFinal reports whether nothing more can be learnt of the work.
func isFinal(e *journal.Entry) bool {
	return e.Status.Ended() || (e.Status == client.Unknown && (e.Kind == client.KindCall && e.Resume == "" || e.Error != nil))
}

// shown is what the observer last heard.
type shown struct {
	status  client.Status
	message string
}

func (w *work) announce() {
	now := shown{w.entry.Status, w.entry.StatusMessage}
	if now != w.shown && w.exists {
		w.Observer.Changed(w.record(), now.status != w.shown.status)
		w.shown = now
	}
}

func (w *work) record() *Record {
	r := NewRecord(w.entry)
	r.Replayed, r.Exists, r.Stored = w.replayed, w.exists, w.stored && !w.unsaved
	if w.submission != nil {
		r.Line = w.submission.Line
	} else if w.given != nil {
		r.Line = w.given.Line
	}
	return r
}
