package lifecycle

import (
	"context"
	"fmt"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
)

// open finds out where the work stands. It leaves w.task nil if there is
// nothing to ask the server.
func (w *work) open(ctx context.Context) error {
	if w.submission != nil {
		return w.begin(ctx)
	}
	if w.given != nil && w.given.Final() {
		return nil
	}
	if w.entry.Kind == client.KindCall && !w.entry.Status.Ended() {
		if busy, err := w.claimCall(ctx); busy || err != nil {
			return err
		}
	}
	if w.entry.Started.IsZero() {
		w.entry.Started = time.Now().UTC()
	}
	return w.takeUp()
}

// claimCall waits for whoever is sending the call, and reads what came of it.
// A look does not wait, and reports that somebody is.
func (w *work) claimCall(ctx context.Context) (busy bool, _ error) {
	wait, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	if w.goal.First == Look {
		stopWaiting()
	}
	if err := w.claim(wait); err != nil && wait.Err() != nil {
		if w.entry.Status == client.Unknown {
			w.entry.Status, w.entry.Error = client.Working, nil
		}
		return true, context.Cause(ctx)
	}
	stored, err := w.Journal.Get(w.entry.Server.Folder, w.entry.Ref())
	switch {
	case stored != nil:
		w.entry, w.stored = stored, true
	case err == nil && w.stored:
		w.exists = false
		return false, Errorf(client.NotFound, "%s was not submitted after all, or has been forgotten", w.entry.Ref())
	}
	return false, err
}

// takeUp goes on from the entry: to its stored result, or to its handle.
func (w *work) takeUp() error {
	if w.stored {
		if err := w.Journal.Link(w.entry); err != nil { // a crash may have come between the two writes
			w.warnOnce("journal", fmt.Sprintf("the journal cannot be written: %v", err))
		}
	}
	if !isFinal(w.entry) {
		return w.attach()
	}
	whole, err := w.Journal.Load(w.entry.Server.Folder, w.entry.Ref())
	switch {
	case err != nil:
		w.entry.State = client.State{Status: client.Unknown}
		return err
	case whole == nil || whole.Submission != w.entry.Submission:
		w.entry.State = client.State{Status: client.Unknown}
		return Errorf(client.NotFound, "%s has just been forgotten or submitted anew", w.entry.Ref())
	}
	if w.entry = whole; !isFinal(whole) { // its handle has come since
		return w.attach()
	}
	return nil
}

func (w *work) attach() error {
	if w.server.Err != nil {
		return w.server.Err
	}
	task, err := w.server.Client.Attach(w.entry.Handle)
	if err != nil {
		return err
	}
	if w.given != nil {
		task.Merge(w.given.Handle)
	}
	w.use(task)
	return nil
}

func (w *work) use(task *client.Task) {
	w.task = task
	if w.goal.Wait || w.goal.First == Watch || task.Handle().Kind == client.KindCall && w.goal.First != Look {
		task.Watch(w.loop.Wake)
	}
}

func (w *work) claim(ctx context.Context) (err error) {
	if ref := w.entry.Ref(); w.release == nil && ref != (journal.Ref{}) {
		w.release, err = w.Journal.Claim(ctx, w.entry.Server.Folder, ref)
	}
	return err
}

func (w *work) unclaim() {
	if w.release != nil {
		w.release()
		w.release = nil
	}
}
