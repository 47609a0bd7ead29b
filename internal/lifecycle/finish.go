package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"mcptask/client"
	"mcptask/internal/save"
	"mcptask/poll"
)

// finish gives the work its last record, whatever ended its loop.
func (w *work) finish(err error) {
	defer w.active.Done()
	if w.submission != nil {
		defer func() { <-w.slots }()
	}
	err = w.leave(err)
	if err == nil {
		err = w.verdict()
	}
	record := w.lastRecord(err)
	byOther, deciding := w.decide(record.Exit)
	if record.Left = byOther; !byOther {
		w.saveFiles(record)
	}
	if err := w.Observer.Ended(record); err != nil {
		w.undelivered(record, err)
		w.Observer.Unprinted(record)
	}
	w.count(record.Exit, deciding)
}

// leave lets go of the work, and returns the error that the command ends with.
func (w *work) leave(err error) error {
	defer w.unclaim()
	unfinished := !isFinal(w.entry)
	stop := context.Cause(w.ctx)
	_, signalled := errors.AsType[Signal](stop)
	if err != nil && stop != nil && (AsError(err).Kind != client.OutcomeUnknown || signalled) {
		err = stop
	}
	if !w.opened && w.submission == nil && stop != nil && w.entry.Status.Ended() {
		return w.open(w.ctx) // which only reads the result
	}
	if err != nil && errors.Is(err, stop) && w.CancelOnExit && w.exists && !isFinal(w.entry) {
		w.cancelOnExit()
	}
	if w.task != nil {
		w.task.Close()
		if before := w.entry.Handle; w.exists && !isFinal(w.entry) && w.entry.Status != client.Unknown {
			if w.takeHandle(); w.entry.Handle != before || w.entry.Status == client.InputRequired {
				w.store()
			}
		}
	}
	// Another process may have seen it end just before the server dropped it.
	if err != nil && w.task != nil && w.exists && unfinished && (stop == nil || !w.CancelOnExit) && w.adoptEnding() {
		return nil
	}
	if err != nil && AsError(err).Kind == client.NotFound {
		w.noteMissing()
	}
	if w.submission != nil && w.exists && w.entry.ID == "" && w.entry.Status != client.Unknown && (w.goal.Named || !isFinal(w.entry)) {
		w.name()
	}
	return err
}

// noteMissing keeps the journal from showing work as going on that the server
// does not know. It is no ending: another login may still find the work.
func (w *work) noteMissing() {
	if e := w.entry; w.stored && e.Kind != client.KindCall && !e.Status.Ended() && e.Status != client.Unknown {
		e.State = client.State{Status: client.Unknown, CreatedAt: e.CreatedAt}
		w.store()
	}
}

func (w *work) cancelOnExit() {
	ctx, cancel := context.WithDeadline(context.Background(), w.cancelBy())
	defer cancel()
	var err error
	if w.task == nil { // its turn had not come
		err = w.attach()
	}
	if err == nil {
		err = poll.Retry(ctx, cancelPatience, func() error { return w.look(ctx, w.task.Cancel) })
	}
	if err != nil {
		w.Observer.Warn(fmt.Sprintf("%s could not be cancelled: %v", w.entry.ID, err))
	}
}

// name stores work that has no id on the server under one of ours.
func (w *work) name() {
	w.entry.ID = localID()
	if w.entry.Intent == nil || !w.entry.Status.Ended() {
		w.store()
	} else if err := w.put(); err != nil { // store would keep the ending that is there
		w.Observer.Warn(fmt.Sprintf("the journal cannot be written: %v", err))
	}
}

// verdict is the error of work that was taken as far as its goal.
func (w *work) verdict() error {
	e, goal := w.entry, w.goal
	switch goal.First {
	case Cancel:
		if e.Status == client.Unknown {
			return outcome(e.State)
		}
		return nil
	case Answer:
		if goal.Wait && w.answers == 0 {
			w.warnOnce("unasked", "no question was open, so no answer was sent")
		}
		switch {
		case goal.Wait, e.Status == client.Unknown, w.rounds > 0 && e.Status == client.Failed && e.Result == nil:
		case !w.acted && outcome(e.State) == nil:
			return errors.New("the work has no open question; nothing was sent")
		case w.acted:
			return nil
		}
	case Look, ReadEvents, ReadDetails:
		switch {
		case !goal.ExitStatus:
			return nil
		case e.Status == client.InputRequired:
			return Errorf(InputRequired, "the work waits for an answer")
		case e.Status == client.Working:
			return Errorf(Timeout, "the work is still going on")
		}
	}
	return outcome(e.State)
}

func (w *work) lastRecord(err error) *Record {
	r := w.record()
	r.Exit = ExitCode(err)
	if w.toolReply != nil {
		r.Result = w.toolReply
	}
	if err != nil {
		r.Error = AsError(err)
	}
	if !r.Status.Ended() && (r.Status == "" || err != nil && r.Error.Kind == client.NotFound) {
		r.Status, r.InputRequests = client.Unknown, nil
	}
	if !r.Exists && w.submission != nil {
		r.Handle = client.Handle{} // or it would read as a call that was sent
	}
	if w.given != nil && w.given.Final() && w.server.Saver == nil && w.toolReply == nil && w.goal.First != Answer {
		r.Raw = w.given.Raw
	}
	return r
}

func (w *work) saveFiles(r *Record) {
	if w.server.Saver == nil || r.Result == nil || r.Status != client.Completed {
		return
	}
	artifacts := make([]save.Artifact, len(r.Artifacts))
	for i, artifact := range r.Artifacts {
		artifacts[i] = save.Artifact(artifact)
	}
	var err error
	if r.Files, err = w.server.Saver.Save(w.parent, r.Result, artifacts); err != nil {
		w.undelivered(r, fmt.Errorf("saving the files: %w", err), "--save", "DIR")
	}
}

// undelivered keeps a result that did not reach the user, and says how to get it.
func (w *work) undelivered(r *Record, cause error, flags ...string) {
	if w.submission != nil && w.exists && w.entry.ID == "" && w.entry.Status.Ended() {
		w.name()
	}
	failure := Errorf(Output, "%v", cause)
	if r.ID = w.entry.ID; w.stored && !w.unsaved && r.ID != "" {
		failure.Message += "; the record is in the journal: " + Command("get", r.ID, flags...)
	}
	if Gravest(r.Exit, ExitCode(failure)) == r.Exit {
		w.Observer.Warn(failure.Message)
	} else {
		r.Error, r.Exit = failure, ExitCode(failure)
	}
}
