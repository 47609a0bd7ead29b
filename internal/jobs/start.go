package jobs

import (
	"context"
	"encoding/json"

	"mcptask/internal/jobs/infer"
	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
)

// Created is a create call that has been answered.
type Created struct {
	Args     json.RawMessage
	Before   json.RawMessage // what [Plan.Before] returned
	Reply    json.RawMessage
	Expected bool // the user has said that the call makes a job
}

// Start reads the create call's reply. It returns no job and no error if that is a
// final result, [*Fault] if the profile's "error" finds one, and [*Unfollowable]
// if it may be work that cannot be followed.
//
// The Look is the state that the reply shows. An ending without a Result needs a [Job.Look].
func (p *Plan) Start(ctx context.Context, c Created) (*Job, Look, error) {
	ctx = context.WithoutCancel(ctx) // The handle must not be lost to a signal. Expressions have their own time limit.
	call := infer.Call{Tool: p.create, Args: parseArguments(c.Args), Reply: reply.Read(c.Reply)}
	r, v := call.Reply, profile.Vars{Args: call.Args, Kept: parseArguments(c.Before)}
	if err := p.check(ctx, call, v); err != nil {
		return nil, Look{}, err
	}
	k, id, err := p.identify(ctx, call, v)
	switch {
	case id == "" && (r.IsError || call.IsPreview()):
		return nil, Look{}, nil
	case err != nil:
		return nil, Look{}, err
	case id == "":
		return nil, Look{}, p.explainMissingID(call, c.Expected)
	}

	j := &Job{id: id, kind: k}
	j.remember(v.Kept)
	keep := k.Keep
	if !keep.Given() {
		keep = p.server.expr(infer.Keep(p.server.tools, k.Profile, call))
	}
	if err := j.keep(ctx, keep, r, call.Args); err != nil {
		return nil, Look{}, unfollowable(r, `job %s was made, but the profile's "keep" fails: %v`, id, err)
	}
	got := j.readCreated(ctx, r)
	if r.IsError && got.Meaning != status.Working {
		return nil, Look{}, nil
	}
	if k.isInferred() && (call.IsPreview() && got.Meaning != status.Working || !c.Expected && !call.MadeJob(k.poller(), k.Cancel != nil, got.Reading)) {
		return nil, Look{}, nil
	}

	look := Look{Word: got.Word, PollAfter: j.pollAfter(ctx, r)}
	switch got.Meaning {
	case status.Failed, status.Cancelled:
		look = j.ending(ctx, r, got.Reading)
	case status.Succeeded:
		// Without a profile's word for it, success here is often the call's, so a look must confirm it.
		if k.State.Given() {
			look.Status = Completed
		}
	}
	return j, look, nil
}

// check applies the profile's "error" and "giveUp" to the create reply.
func (p *Plan) check(ctx context.Context, call infer.Call, v profile.Vars) error {
	if p.kind == nil {
		return nil
	}
	r := call.Reply
	fault := p.kind.fault(ctx, r, v)
	if fault != nil {
		if fault.Cause == status.Unclear && call.IsPreview() {
			fault.Cause = status.Busy // A preview starts nothing.
		}
		return fault
	}
	reason := p.kind.reasonToGiveUp(ctx, r, v)
	if reason != "" && !r.IsError {
		return unfollowable(r, "%s", reason)
	}
	return nil
}

// identify finds the job's id and its kind. The id is "" if there is none.
func (p *Plan) identify(ctx context.Context, call infer.Call, v profile.Vars) (*kind, string, error) {
	switch k := p.kind; {
	case k == nil:
		choice, err := infer.Choose(p.server.tools, p.pollers, call)
		if err != nil {
			return nil, "", giveUp(call.Reply, anyPoll, `%v; name one under "status" in a profile`, err)
		}
		if choice.JobID == "" {
			return nil, "", nil
		}
		return p.server.inferred(choice.Poller), choice.JobID, nil
	case k.FirstPoll() == nil:
		return k, "", nil
	case k.ID.Given():
		id, err := k.ID.Value(ctx, call.Reply.Input(), v)
		if err != nil && !k.isBuiltin() {
			return nil, "", badField(ctx, call.Reply, "id", err)
		}
		return k, reply.Scalar(id), nil
	}
	return p.kind, p.kind.poller().FindID(call.Reply), nil
}

// explainMissingID decides what a reply without a usable id is. Nil means a final result.
func (p *Plan) explainMissingID(call infer.Call, expected bool) error {
	r, name := call.Reply, p.create.Name
	listed := p.kind != nil && p.kind.Creates(name)
	switch {
	case (expected || listed) && call.Complains():
		return giveUp(r, anyPoll, "%s gave no job id, and its reply tells of a failure (%s); if it started a job, say where the id is in a profile", name, reply.Clip(r.Opening()))
	case listed:
		return giveUp(r, anyPoll, `%s should have started a job, but no id was found in its reply; say where it is under "id" in the profile`, name)
	case call.MayHaveLeftWork(p.pollers, expected, p.kind != nil):
		return giveUp(r, anyPoll, `%s may have started a job, but its reply has no id that a poll tool takes; say where it is under "id" in a profile`, name)
	}
	return nil
}
