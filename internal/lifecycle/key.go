package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
)

// begin prepares new work, or finds the earlier work that its key names.
func (w *work) begin(ctx context.Context) error {
	s := w.submission
	if !s.keyed() {
		w.entry.Key = ""
		return w.prepareAttempt(ctx, nil)
	}
	w.entry.Intent = new(journal.Intent)
	if err := w.claim(ctx); err != nil {
		return refuseKey(err)
	}
	earlier, err := w.earlier(ctx, s)
	switch {
	case err != nil:
		return err
	case earlier == nil:
		return w.prepareAttempt(ctx, &journal.Intent{})
	case earlier.Status == client.Unknown && w.Journal.IsUnsent(earlier):
		w.entry.Submission = earlier.Submission // so that its mark is taken over
		return w.prepareAttempt(ctx, &journal.Intent{Attempt: earlier.Intent.Attempt})
	case s.RetryFailed && earlier.Status.Ended() && !earlier.OK():
		return w.retryFailed(ctx, earlier)
	}

	w.entry, w.stored, w.exists, w.replayed = earlier, true, true, true
	if earlier.Status == client.Unknown && w.recover(ctx) {
		return nil
	}
	return w.takeUp()
}

func refuseKey(err error) error {
	return fmt.Errorf("--key needs a journal that can be written, so nothing was sent: %w", err)
}

// earlier returns the work that the submission's key names, if it is the same call.
func (r *Runner) earlier(ctx context.Context, s *Submission) (*journal.Entry, error) {
	earlier, err := r.Journal.Get(s.Server.Origin.Folder, journal.Ref{Key: s.Key})
	if err != nil {
		return nil, fmt.Errorf("%w; the work may have been submitted, so nothing was sent", err)
	}
	if earlier == nil {
		return nil, nil
	}
	given, err := s.givenFingerprint()
	if err != nil {
		return nil, err
	}
	same := given == earlier.Intent.Given
	if !same && s.Tool == earlier.Tool {
		p, err := r.prepare(ctx, s, 0)
		if err != nil {
			return nil, err
		}
		same = p.fingerprint == earlier.Intent.Typed
	}
	was, now := earlier.Server, s.Server.Origin
	switch {
	case !same:
		return nil, fmt.Errorf("the key %q already names a call to %s with other arguments or another tool; use a new key, or forget this one", s.Key, earlier.Tool)
	case was.ConfigFile != "" && now.ConfigFile != "" && was.Spec != now.Spec:
		// Two entries for one server are usually two accounts.
		return nil, fmt.Errorf("the key %q already names work on this server under the config entry %q; use that entry, or a new key", s.Key, was.Spec)
	case s.Jobs == client.JobsRequired && !earlier.Intent.Job && earlier.Kind == client.KindCall && earlier.OK():
		return nil, fmt.Errorf("the key %q names a plain call, whose reply was not followed as a job; pass the id in that reply to jobs wait", s.Key)
	}
	return earlier, nil
}

type checkedKey struct{ folder, key string }

// Check reports what would keep a submission from being sent, after those that
// were checked before it. It submits nothing, and is not safe for concurrent use.
func (r *Runner) Check(s *Submission) error {
	if s.keyed() {
		name := checkedKey{s.Server.Origin.Folder, s.Key}
		if first := r.checked[name]; first == nil {
			r.checked[name] = s
		} else if !first.isSameCall(s) {
			return fmt.Errorf("the key %q names another call on line %d", s.Key, first.Line)
		}
		if earlier, err := r.earlier(r.ctx, s); earlier != nil || err != nil {
			return err
		}
	}
	_, err := r.prepare(r.ctx, s, 0)
	return err
}

func (r *Runner) prepare(ctx context.Context, s *Submission, attempt int) (p *prepared, _ error) {
	err := r.retryUnsent(ctx, s.Server, func() (err error) {
		p, err = s.prepare(ctx, attempt)
		return err
	})
	return p, err
}

// prepareAttempt makes w the work of a new submission, with intent if it is keyed.
func (w *work) prepareAttempt(ctx context.Context, intent *journal.Intent) error {
	s, attempt := w.submission, 0
	if intent != nil {
		attempt = intent.Attempt
	}
	p, err := w.prepare(ctx, s, attempt)
	if err != nil {
		return err
	}
	if intent != nil {
		intent.Typed, intent.Idempotent, intent.Job = p.fingerprint, p.task.Idempotent(), s.Jobs != client.JobsKnown
		if intent.Given, err = s.givenFingerprint(); err != nil {
			return err
		}
		if w.Ephemeral && !p.task.Idempotent() {
			w.warnOnce("ci", "in CI, --key holds only if the state folder is kept between runs; set MCPTASK_STATE_DIR to one that is")
		}
	}
	e := w.entry
	e.Intent, e.Submission, e.Started = intent, cmp.Or(e.Submission, rand.Text()), time.Now().UTC()
	e.Kind, e.Era = client.KindCall, p.task.Handle().Era
	w.prepared = p
	w.use(p.task)
	return nil
}

// retryFailed prepares the next attempt, which will replace the failed one under the key.
func (w *work) retryFailed(ctx context.Context, earlier *journal.Entry) error {
	if err := w.prepareAttempt(ctx, &journal.Intent{Attempt: earlier.Intent.Attempt + 1}); err != nil {
		return err
	}
	var err error
	w.replaces, err = w.Journal.Load(earlier.Server.Folder, earlier.Ref())
	return err
}

// archive moves the failed attempt from under the key to under its id.
func (w *work) archive() error {
	if w.replaces == nil || w.replaces.ID == "" {
		return nil
	}
	archived := *w.replaces
	archived.Intent = nil
	return w.Journal.Put(&archived)
}

// recover prepares to send a call again whose answer was lost, and reports
// false unless its idempotency key makes that safe.
func (w *work) recover(ctx context.Context) bool {
	intent := w.entry.Intent
	if !intent.Idempotent || w.entry.Kind != client.KindCall {
		return false
	}
	p, err := w.prepare(ctx, w.submission, intent.Attempt)
	if err != nil || !p.task.Idempotent() || p.fingerprint != intent.Typed {
		return false
	}
	w.prepared, w.mayHaveRun, w.replayed = p, true, false
	w.use(p.task)
	return true
}
