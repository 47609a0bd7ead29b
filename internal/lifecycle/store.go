package lifecycle

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
)

// lockPatience bounds the wait for an entry's lock, which is held only for one write.
const lockPatience = 10 * time.Second

// observe takes in a new state, and stores it if another process would need it.
// A handle is therefore on disk before it is printed or waited on.
func (w *work) observe(state client.State) {
	e, before := w.entry, w.entry.Handle
	statusBefore := e.Status
	w.server.health.answered()
	e.State, w.exists = w.withoutAnswered(state), true
	if h := w.task.Handle(); h.Kind != client.KindCall && h.ID != e.ID {
		defer w.reserve(h)()
	}
	w.takeHandle()
	if e.ID == "" && (e.Status == client.InputRequired || (e.Status == client.Unknown && e.Result != nil)) {
		e.ID = localID()
	}
	if e.Handle != before || e.Status != statusBefore || e.Status == client.Unknown || !w.stored {
		w.store()
	}
}

func (w *work) takeHandle() {
	e, h := w.entry, w.task.Handle()
	if h.Kind == client.KindCall {
		h.ID = e.ID // ours, if it has one
	} else if e.ID != "" && e.ID != h.ID {
		e.FormerIDs = append(e.FormerIDs, e.ID)
	}
	e.Handle = h
	e.NoteBirthplace()
}

// reserve renames new work if its id is only unique within a session, and the
// journal has other work by it. Release once the work is stored.
func (w *work) reserve(h client.Handle) (release func()) {
	if session := h.Session(); session == "" || h.Kind == client.KindJob && w.entry.Server.Dir == "" {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	folder, ref := w.entry.Server.Folder, journal.Ref{ID: h.ID}
	release, err := w.Journal.Claim(ctx, folder, ref)
	if err != nil {
		release = func() {} // so will the write fail
	}
	stored, err := w.Journal.Get(folder, ref)
	repeated := stored != nil && w.entry.Intent != nil && w.entry.Intent.Idempotent && stored.CreatedAt == w.entry.CreatedAt
	if err != nil || stored != nil && !repeated {
		w.task.Rename(h.ID + "~" + strings.ToLower(rand.Text()[:6]))
	}
	return release
}

func localID() string { return "local-" + strings.ToLower(rand.Text()[:20]) }

// store writes the entry, if it has a name. The work has been submitted by
// now, so a failure is only a warning: the record still carries the handle.
func (w *work) store() {
	e := w.entry
	if e.Ref() == (journal.Ref{}) {
		return
	}
	if keeper := w.server.Keeper; keeper != nil && isFinal(e) {
		defer keeper.Release(e)
	} else if keeper != nil {
		keeper.Keep(e)
	}
	if err := w.write(); err != nil {
		w.unsaved = true
		w.warnOnce("journal", fmt.Sprintf("the journal cannot be written, so keep the record that is printed: %v", err))
	}
}

// write merges with what other processes have stored, and then writes.
func (w *work) write() error {
	if !w.stored && w.entry.Submission != "" && w.entry.Intent == nil && w.submission != nil {
		return w.put() // nobody else knows of it yet
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	unlock, err := w.Journal.Lock(ctx, w.entry)
	if err != nil {
		return err
	}
	defer unlock()

	stored, err := w.Journal.Get(w.entry.Server.Folder, w.entry.Ref())
	if unreadable, ok := errors.AsType[*journal.UnreadableError](err); ok && unreadable.Newer {
		return err
	}
	switch {
	case stored == nil && err == nil && w.stored && w.goal.First == Watch:
		return nil // it has been forgotten
	case stored == nil:
	case !w.entry.MayBe(stored):
		return nil // its name has passed to later work
	case stored.Status.Ended():
		if w.entry.Status.Ended() || w.adoptEnding() {
			return nil
		}
	default:
		w.merge(stored)
	}
	return w.put()
}

func (w *work) put() error {
	err := w.Journal.Put(w.entry)
	w.stored, w.unsaved = w.stored || err == nil, err != nil
	return err
}

func (w *work) merge(stored *journal.Entry) {
	e := w.entry
	if e.Submission == "" && stored.Submission != "" {
		e.Server, e.Tool, e.Key, e.Intent = stored.Server, stored.Tool, stored.Key, stored.Intent
		e.Submission, e.FormerIDs, e.Started = stored.Submission, stored.FormerIDs, stored.Started
	}
	if w.task != nil && !isFinal(e) {
		w.task.Merge(stored.Handle)
		w.takeHandle()
	}
}

// sameStored returns what the journal holds of this very work, if anything.
func (w *work) sameStored(get func(string, journal.Ref) (*journal.Entry, error)) *journal.Entry {
	if ref := w.entry.Ref(); ref != (journal.Ref{}) {
		if stored, _ := get(w.entry.Server.Folder, ref); stored != nil && w.entry.MayBe(stored) {
			return stored
		}
	}
	return nil
}

func (w *work) mergeStored() {
	if stored := w.sameStored(w.Journal.Get); stored != nil {
		w.merge(stored)
	}
}

// adoptEnding takes the ending that another process has stored, if one has.
func (w *work) adoptEnding() bool {
	stored := w.sameStored(w.Journal.Load)
	if stored == nil || !stored.Status.Ended() {
		return false
	}
	*w.entry, w.stored = *stored, true
	return true
}
