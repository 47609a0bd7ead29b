package jobs

import (
	"cmp"
	"context"
	"maps"
	"time"

	"mcptask/internal/jobs/infer"
	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
	"mcptask/internal/jobs/tools"
	"mcptask/internal/jobs/words"
)

// A reading is what a reply says of the job.
type reading struct {
	status.Reading
	state *profile.Expr // that gave it
	place infer.Place   // set if inference wrote the expression for this reply
}

// read evaluates "state" on a reply. If neither the profile nor an earlier reply has given one, inference writes it.
func (j *Job) read(ctx context.Context, r *reply.Reply, t *tools.Tool, state *profile.Expr) (reading, error) {
	k, job := j.kind, reply.Job{ID: j.id, Nouns: t.Nouns()}
	got, history := reading{state: state}, status.History{Proven: true, Ran: j.Ran}
	switch {
	case state.Given():
	case j.States[t.Name] != "" && !status.IsSentence(r): // A sentence has no places, so it is read whole.
		got.state = k.server.expr(j.States[t.Name])
	default:
		got.place = infer.State(r, job, j.Voice == ofJob)
		got.state, history = k.server.expr(cmp.Or(got.place.Expr, "null")), status.History{Envelope: j.Voice == ofCall, Ran: j.Ran}
	}
	v, err := got.state.Value(ctx, r.Input(), j.vars())
	got.Reading = status.OfValue(v, k.Meaning)
	if state.Given() && !k.Verify {
		got.Reading = k.trust(got.Reading, r, job)
		return got, err
	}

	history.Proven = history.Proven || len(k.Done) > 0 && got.Meaning == status.Succeeded
	history.Ran = history.Ran && len(k.Done) == 0
	got.Reading = status.Verify(got.Reading, r, job, history)
	other := j.otherID(r, job)
	if other != "" && got.Meaning != status.None && got.Meaning != status.LookFailed {
		got.Reading, j.sawOtherID = status.Reading{Meaning: status.Unknown, Word: got.Word + ", of job " + reply.Head(other, 200)}, k.isInferred()
	}
	return got, nil // A place that a reply lacks gives no status.
}

// trust takes the word of a profile's own "state". It only keeps us from waiting for a job that is over.
func (k *kind) trust(got status.Reading, r *reply.Reply, job reply.Job) status.Reading {
	switch got.Meaning {
	case status.None:
		got.Meaning = status.LookFailed
	case status.Error:
		got.Meaning = status.Failed // A failed request gives null.
	case status.Unknown, status.Working:
		terminal, done, running := status.ShowsEnd(r, job)
		if running {
			got.Meaning = status.Working
		} else if terminal || done && !k.ListsAsWorking(got.Word) {
			got.Meaning = status.Ended
		}
	}
	return got
}

// otherID returns the id of the job that a reply is about, if that is another job.
func (j *Job) otherID(r *reply.Reply, job reply.Job) string {
	if r.Names(j.id) {
		return ""
	}
	argument := j.kind.poller().ID.Name
	for _, o := range r.Objects(job) {
		other := status.OtherID(o, j.id, argument)
		if other != "" && (o.Depth == 0 || len(status.Fields([]reply.Object{o}, job)) > 0) {
			return other
		}
	}
	return ""
}

// readCreated reads the create reply, which need not have the shape that "state" expects.
func (j *Job) readCreated(ctx context.Context, r *reply.Reply) reading {
	got, _ := j.read(ctx, r, j.kind.poller().Tool, j.kind.State)
	if r.IsError && status.IsSentence(r) && !j.kind.State.Given() && !status.SaysNotYet(r) {
		return reading{}
	}
	j.sawOtherID = false
	switch {
	case j.kind.State.Given():
	case got.Meaning == status.Working && got.place.Outermost && !reply.IsCallWord(got.Word):
		j.Voice = ofJob
	case got.Meaning != status.Working && reply.IsCallWord(got.Word):
		j.Voice = ofCall
	}
	j.noteWork(got)
	return got
}

// bind makes the place of a status that shows the job unfinished the only one for this tool from now on.
func (j *Job) bind(t *tools.Tool, got reading) {
	if got.place.Lasting && got.place.Meaning == status.Working {
		states := map[string]string{t.Name: got.place.Expr}
		maps.Copy(states, j.States)
		j.States = states
	}
}

// noteWork remembers that the job has run, after which "ready" means that its result is.
func (j *Job) noteWork(got reading) {
	running := words.Set(" running processing building progress working ").HasAny(words.Split(got.Word))
	j.Ran = j.Ran || running && got.Meaning == status.Working && (j.kind.Verify || !j.kind.State.Given())
}

// readError judges an error result, which servers send for a failed request, a failed job and an unfinished one alike.
func (j *Job) readError(r *reply.Reply, got reading, inferred bool) status.Reading {
	bare := inferred && status.IsSentence(r)
	oneWord := bare && words.Fold(r.Text) == words.Fold(got.Word) // It does not say what failed.
	switch m := got.Meaning; {
	case (m == status.Failed || m == status.Cancelled) && !oneWord, m == status.Working && !bare:
		return got.Reading
	case status.SaysNotYet(r) && !status.SaysTimedOut(r):
		return status.Reading{Meaning: status.Working}
	case !bare && got.Word != "" && (m == status.Succeeded || m == status.Error) && r.Names(j.id):
		return status.Reading{Meaning: status.Error, Word: got.Word}
	}
	return status.Reading{Meaning: status.LookFailed}
}

// readResult looks for trouble in a result tool's reply, and gives None if there is
// none. The reply is mostly the job's output, so only what is plainly about the job counts.
func (j *Job) readResult(r *reply.Reply, t *tools.Tool) status.Reading {
	job := reply.Job{ID: j.id, Nouns: t.Nouns()}
	got := status.Verify(infer.State(r, job, false).Reading, r, job, status.History{})
	root, _ := r.JSON.(map[string]any)
	named, bad := r.Names(j.id), got.Meaning.IsBad() || got.Meaning == status.LookFailed
	switch {
	case named && (got.Meaning == status.Failed || got.Meaning == status.Cancelled || got.Meaning == status.Working):
		return got
	case r.IsError,
		r.JSON != nil && bad && (named || !reply.Blank(reply.Member(root, reply.ErrorKeys...))),
		r.JSON == nil && len(r.Text) < 400 && status.OpensWithError(r.Text):
		return status.Reading{Meaning: status.LookFailed}
	case got.Meaning == status.Failed && status.ShowsFailure(r, job):
		return got
	}
	return status.Reading{}
}

// pollAfter returns the hint for when to ask again.
func (j *Job) pollAfter(ctx context.Context, r *reply.Reply) time.Duration {
	if e := j.kind.PollAfter; e.Given() {
		v, _ := e.Value(ctx, r.Input(), j.vars()) // A hint is not worth failing for.
		return reply.Seconds(v)
	}
	for _, o := range r.Objects(reply.Job{ID: j.id}) {
		v := reply.Member(o.Members, "nextpollafterseconds", "pollafterseconds", "pollintervalseconds", "retryafterseconds")
		if v != nil {
			return reply.Seconds(v)
		}
		n, ok := reply.Number(reply.Member(o.Members, "pollafterms", "pollintervalms", "retryafterms"))
		if ok {
			return reply.Seconds(n / 1000)
		}
	}
	return 0
}
