package lifecycle

import (
	"bytes"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/schema"
)

const (
	// maxRounds bounds how often a call is sent again with answers.
	maxRounds = 20
	// maxResends bounds how often a call is sent again under its idempotency key.
	maxResends = 5
	// handleGrace is how long a call in flight may still bring its handle after a stop.
	handleGrace = 500 * time.Millisecond
)

// sending is the part of work that concerns its call.
type sending struct {
	prepared   *prepared      // until the first reply
	replaces   *journal.Entry // the failed attempt that the key named before
	mayHaveRun bool           // an earlier send of this very call got no answer
	rounds     int
	resends    int
}

// send submits the call at most once, or under its idempotency key.
func (w *work) send(ctx context.Context) error {
	if w.rounds++; w.rounds > maxRounds {
		return Errorf(InputRequired, "the call still asks for input after %d rounds", maxRounds)
	}
	if err := w.claim(ctx); err != nil && w.stored {
		return err
	}
	for {
		err := w.retryUnsent(ctx, w.server, func() error { return w.sendOnce(ctx) })
		switch {
		case err == nil:
			w.sending, w.decisions = sending{rounds: w.rounds}, nil
			return nil
		case !w.mayHaveRun:
			return err
		case AsError(err).Kind != client.OutcomeUnknown || !w.task.Idempotent() || w.resends >= maxResends || ctx.Err() != nil:
			return w.giveUp(err)
		}
		select {
		case <-time.After(100 * time.Millisecond << w.resends):
			w.resends++
		case <-ctx.Done():
			return w.giveUp(err)
		}
	}
}

// sendOnce has the intent on disk for as long as the call may be running.
func (w *work) sendOnce(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e := w.entry; e.Intent != nil && !w.stored && !w.mayHaveRun {
		marked := *e
		markSent := func() error { return w.Journal.MarkSent(&marked) }
		w.Journal.MarkUnsent(e)
		w.task.OnLeaving(markSent)
		defer markSent() //nolint:errcheck // it is down already, or the call never left
	}
	withdraw, err := w.recordIntent()
	if err != nil {
		return err
	}
	sendCtx, cancel := WithGrace(ctx, handleGrace)
	defer cancel()
	state, err := w.task.Send(sendCtx)
	switch {
	case err != nil && AsError(err).Kind == client.OutcomeUnknown:
		w.mayHaveRun = true
		return err
	case err != nil:
		withdraw()
		return err
	case w.mayHaveRun && state.Error != nil && w.task.Handle().Kind == client.KindCall && state.Status != client.Unknown:
		// It may be refusing the repeat because the first is running.
		w.resends = maxResends
		return Errorf(client.OutcomeUnknown, "the call got no answer, and its repeat was refused: %v", state.Error)
	case w.schemaWasStale(ctx, state):
		withdraw()
		w.task.Close()
		if err := w.prepareAttempt(ctx, w.entry.Intent); err != nil {
			return err
		}
		w.prepared = nil
		return w.sendOnce(ctx)
	}
	w.entry.Status = client.Unknown // as on disk, so that whatever came is stored
	w.observe(state)
	return nil
}

// recordIntent marks the work as perhaps running, if it has a name that another
// command could repeat it by. Withdraw undoes that, for a call that did not run.
func (w *work) recordIntent() (withdraw func(), _ error) {
	e := w.entry
	if w.mayHaveRun || (e.Intent == nil && e.ID == "") {
		return func() {}, nil
	}
	if err := w.archive(); err != nil {
		return nil, refuseKey(err)
	}
	intent := *e
	intent.Resume, intent.State = "", client.State{Status: client.Unknown}
	withdraw = func() {
		// If this fails the intent stays, which errs on the safe side.
		switch {
		case w.stored:
			_ = w.Journal.Put(e)
		case w.replaces != nil:
			_ = w.Journal.Put(w.replaces)
		default:
			_ = w.Journal.Remove(e.Server.Folder, e.Ref())
		}
	}
	if err := w.Journal.Put(&intent); err != nil && (w.stored || e.Intent != nil) {
		withdraw()
		return nil, refuseKey(err)
	}
	return withdraw, nil
}

// giveUp ends work whose call may have run.
func (w *work) giveUp(cause error) error {
	lost := AsError(cause)
	if lost.Kind != client.OutcomeUnknown {
		lost = Errorf(client.OutcomeUnknown, "the call got no answer, so it may have run, and asking again failed: %v", cause)
	}
	w.exists = true
	w.entry.Resume, w.entry.State = "", client.State{Status: client.Unknown, Error: lost}
	w.store()
	return lost
}

// schemaWasStale reports whether the call was refused for arguments that only
// our memory of the tool allowed. Then it did not run.
func (w *work) schemaWasStale(ctx context.Context, state client.State) bool {
	p := w.prepared
	if p == nil || w.mayHaveRun || w.task.Handle().Kind != client.KindCall || state.Status != client.Failed || state.Error.Code != jsonrpc.CodeInvalidParams {
		return false
	}
	tools, err := w.server.Client.Tools(ctx)
	for _, tool := range tools {
		if tool.Name == p.tool.Name {
			return !bytes.Equal(tool.InputSchema, p.tool.InputSchema) && schema.Parse(tool.InputSchema).Validate(p.arguments) != nil
		}
	}
	return err == nil
}
