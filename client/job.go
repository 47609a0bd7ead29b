package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"mcptask/internal/jobs"
	"mcptask/internal/jsonx"
)

// heldSlice is the time from which a wait tool counts as having held the call.
const heldSlice = time.Second

// A jobTask is work behind ordinary tools, which a profile or inference drives.
type jobTask struct {
	*Task
	job     *jobs.Job
	failing bool // the last look failed, so the next is a quick one
}

func (t *jobTask) get(ctx context.Context, block bool) (State, error) {
	start := time.Now()
	look, err := t.job.Look(ctx, t.session.callJobTool, block && !t.failing)
	held := time.Since(start) >= heldSlice
	t.mark.Job, t.failing = t.job.Save(), err != nil
	if lost, ok := errors.AsType[*jobs.Unfollowable](err); ok {
		return unfollowable(lost), nil
	}
	if err != nil {
		if block && held && t.sliceWasCut(ctx, err) {
			return State{Status: Working, StatusMessage: t.last.StatusMessage}, nil
		}
		return State{}, jobFault(err)
	}
	if held {
		look.PollAfter = 0
	}
	return jobState(look), nil
}

// sliceWasCut tells a gateway that cuts long calls from a server that is down.
func (t *jobTask) sliceWasCut(ctx context.Context, err error) bool {
	if e, ok := errors.AsType[*Error](err); !ok || !e.transient || e.retryAfter > 0 {
		return false
	}
	_, err = t.session.ask(ctx, "tools/list", params{})
	return err == nil
}

func (t *jobTask) answer(context.Context, map[string]Response) error {
	return errorf(Usage, "a job asks no questions")
}

func (t *jobTask) cancel(ctx context.Context) (State, error) {
	return t.afterCancel(ctx, jobFault(t.job.Cancel(ctx, t.session.callJobTool)))
}

func (t *jobTask) close() {}

// lookForJob turns the work into a job, if its result is a job's handle.
func (t *Task) lookForJob(ctx context.Context, state State) State {
	call, s := t.mark.Call, t.session
	plan, err := t.client.jobPlan(ctx, s, call.Tool, call.Jobs)
	if err != nil {
		return unfollowable(&jobs.Unfollowable{Reason: err.Error(), Reply: state.Result})
	}
	if plan == nil {
		return state
	}
	job, look, err := plan.Start(call.Arguments, state.Result, call.Jobs == JobsRequired)
	if err != nil {
		return unfollowable(&jobs.Unfollowable{Reason: err.Error(), Reply: state.Result})
	}
	if job == nil {
		return state
	}
	s.holdsWork.Store(true)
	t.id, t.alias, t.kind, t.style = job.ID(), "", KindJob, &jobTask{Task: t, job: job}
	t.mark = bookmark{Job: job.Save()}
	t.markSession()
	t.join(s)
	if look.Result == nil {
		look.Status = jobs.Working // a look will fetch it
	}
	return jobState(look)
}

func (t *Task) resumeJob(ctx context.Context, s *session) (*jobTask, error) {
	server, err := t.client.jobServer(ctx, s)
	if err != nil {
		return nil, err
	}
	if t.kind == "" && !server.HasJobs() {
		return nil, errorf(NotFound, "the server offers neither tasks nor job tools")
	}
	job, err := server.Resume(t.id, t.mark.Job)
	if err != nil {
		return nil, errorf(Usage, "%v", err)
	}
	return &jobTask{Task: t, job: job}, nil
}

func jobState(look jobs.Look) State {
	state := State{Status: Working, StatusMessage: look.Word}
	switch look.Status {
	case jobs.Working:
		if look.PollAfter > 0 {
			state.PollIntervalMs = json.Number(strconv.FormatInt(look.PollAfter.Milliseconds(), 10))
		}
		return state
	case jobs.Completed:
		state.Status = Completed
	case jobs.Failed:
		state.Status, state.Error = Failed, errorf(Failure, "%s", cmp.Or(excerpt(look.Message), "the job ended as "+cmp.Or(look.Word, "failed")))
	case jobs.Cancelled:
		state.Status, state.Result = Cancelled, look.Result
		return state
	}
	for _, artifact := range look.Artifacts {
		state.Artifacts = append(state.Artifacts, Artifact(artifact))
	}
	state, _ = state.withResult(look.Result) // callJobTool lets only results through
	return state
}

func unfollowable(lost *jobs.Unfollowable) State {
	return State{Status: Unknown, Result: lost.Reply, Error: errorf(OutcomeUnknown, "the job cannot be followed: %s", lost.Reason)}
}

func jobFault(err error) error {
	if lost, ok := errors.AsType[*jobs.Unfollowable](err); ok {
		return errorf(Usage, "%s", lost.Reason)
	}
	refused, ok := errors.AsType[*jobs.Refused](err)
	if !ok {
		return readFault(err)
	}
	e := errorf(Unreachable, "%s", excerpt(refused.Message))
	switch {
	case refused.NotFound:
		e.Kind = NotFound
	case refused.Auth:
		e.Kind = Unauthorised
	default:
		e.transient, e.retryAfter = true, refused.RetryAfter
	}
	return e
}

// callJobTool is the session's [jobs.Caller].
func (s *session) callJobTool(ctx context.Context, name string, arguments json.RawMessage, slow bool) (json.RawMessage, error) {
	tool, err := s.client.tool(ctx, s, name)
	if err != nil {
		return nil, err
	}
	request := s.client.newRequest(s.era, "tools/call", params{Name: name, Arguments: arguments})
	tool.mirror(arguments, request.Header)
	if slow {
		request.Timeout = max(request.Timeout, slowTimeout)
	}
	result, err := s.conn.Call(ctx, request)
	if err != nil {
		e := asError(err)
		if w := e.cause; !isOutage(w) && !sessionRefused(w) && saysNotFound(w) {
			e.Kind, e.transient = NotFound, false
		}
		return nil, e
	}
	if !jsonx.IsObject(result) || !readResult(result).isComplete() {
		return nil, errorf(Unreachable, "the tool %s gave no plain result", name)
	}
	return json.RawMessage(result), nil
}
