package client

import (
	"context"
	"errors"
)

// This file finds the session that holds a task, and a new one if that is gone.

// inSession runs use in the task's session, and once more in a fresh one if
// that turns out to be gone.
func (t *Task) inSession(ctx context.Context, use func() error) error {
	err := t.rejoin(ctx)
	if err == nil {
		err = use()
	}
	if t.sessionGone(err) {
		if err = t.moveOn(ctx, err); err == nil {
			err = use()
		}
	}
	if err == nil {
		t.markSession()
	} else if e := asError(err); e.Kind == NotFound && t.session != nil && t.session.id != t.mark.Session && t.era == Legacy {
		e.Message += " (it has expired, or the session that made it is gone or not known here)"
	}
	return err
}

func (t *Task) rejoin(ctx context.Context) error {
	if t.session != nil {
		return nil
	}
	s, err := t.client.session(ctx, sessionKey{era: t.era, id: t.mark.Session, protocol: t.mark.Protocol, forTask: t.kind == KindTask})
	if err != nil {
		return err
	}
	if err = t.adopt(ctx, s); err != nil && s.lost(err) {
		return t.moveOn(ctx, err)
	}
	return err
}

func (t *Task) sessionGone(err error) bool {
	return errors.Is(err, ErrSessionGone) || (err != nil && t.session != nil && t.session.lost(err))
}

func (t *Task) moveOn(ctx context.Context, cause error) error {
	if t.session != nil {
		t.client.retire(t.session)
	}
	key := sessionKey{}
	switch {
	case t.kind == KindCall && t.mark.Call.RequestID != 0:
		return errorf(OutcomeUnknown, "the call was lost with its session, and may have run: %v", cause)
	case t.kind == KindTask && t.client.endpoint == nil:
		// Another instance would not know the id, or would know other work by it.
		return errorf(NotFound, "the task was lost with its server: %v", cause)
	case t.kind != KindJob:
		key.era = t.era
	}
	s, err := t.client.session(ctx, key)
	if err != nil {
		return err
	}
	return t.adopt(ctx, s)
}

// adopt joins s, and picks the style if the handle left that open.
func (t *Task) adopt(ctx context.Context, s *session) error {
	if t.kind == "" && !s.info.offersTasks() && s.remembered {
		t.client.Forget()
		return t.rejoin(ctx)
	}
	if t.style == nil {
		switch {
		case t.kind == KindJob || (t.kind == "" && !s.info.offersTasks()):
			job, err := t.resumeJob(ctx, s)
			if err != nil {
				t.client.retireIfLost(s, err)
				return err
			}
			t.kind, t.style = KindJob, job
		case s.era == Modern:
			t.kind, t.style = KindTask, &modernTask{t}
		default:
			t.kind, t.style = KindTask, &legacyTask{Task: t}
		}
	}
	t.join(s)
	return nil
}

func (t *Task) join(s *session) {
	t.leave()
	t.session, t.era = s, s.era
	switch {
	case t.kind == KindTask:
		s.hub.add(t.id, &t.inbox)
	case t.kind == KindCall && t.mark.Call.RequestID != 0:
		s.hub.add(callOwner(t.mark.Call.RequestID), &t.inbox)
	}
}

func (t *Task) leave() {
	if s := t.session; s != nil && s.hub.remove(&t.inbox) == 0 && !s.negotiated {
		s.stopListening()
	}
}

// markSession binds the handle to the session in which the work was last found.
func (t *Task) markSession() {
	s := t.session
	if t.mark.Session != s.id {
		t.mark.Session, t.mark.Cursor = s.id, ""
	}
	if s.id != "" {
		t.mark.Protocol = s.info.ProtocolVersion
	}
	if s.negotiated && s.era == Legacy && t.kind == KindTask {
		t.mark.NoCancel = s.info.capabilities().Tasks.Cancel == nil
	}
}
