// Package job drives work behind ordinary tools, as package jobs directs.
package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"mcptask/internal/driver"
	"mcptask/internal/evidence"
	"mcptask/internal/fault"
	"mcptask/internal/jobs"
	"mcptask/internal/session"
)

const (
	// longPollTime is the time from which a wait tool counts as having held the call.
	longPollTime = time.Second
	// slowTimeout bounds the calls that may block on purpose.
	slowTimeout = 10 * time.Minute
)

// A Driver drives one job.
type Driver struct {
	service *Service
	id      string
	saved   saved
	job     *jobs.Job // nil until the first Join
	session *session.Session

	lastMessage string
	failing     bool // the last look failed, so the next is a quick one
}

type saved struct {
	Job json.RawMessage `json:"job,omitempty"`
}

// Restore returns the driver that Save described.
func (v *Service) Restore(id string, data json.RawMessage) (*Driver, error) {
	d := &Driver{service: v, id: id}
	return d, json.Unmarshal(data, &d.saved)
}

// ID returns the server's id for the job.
func (d *Driver) ID() string { return d.id }

// Save implements [driver.Driver].
func (d *Driver) Save() json.RawMessage { return session.MustMarshal(d.saved) }

// Join implements [driver.Driver].
func (d *Driver) Join(ctx context.Context, s *session.Session, _ bool) error {
	d.session = s
	if d.job != nil {
		return nil
	}
	server, err := d.service.server(ctx, s)
	if err != nil {
		return err
	}
	d.job, err = server.Resume(d.id, d.saved.Job)
	if err != nil {
		return fault.New(fault.Usage, "%v", err)
	}
	return nil
}

// Get implements [driver.Driver].
func (d *Driver) Get(ctx context.Context, block bool) (driver.State, error) {
	start := time.Now()
	look, err := d.job.Look(ctx, caller(d.session), block && !d.failing)
	held := time.Since(start) >= longPollTime
	d.saved.Job, d.failing = d.job.Save(), err != nil
	if lost, ok := errors.AsType[*jobs.Unfollowable](err); ok {
		return unfollowable(lost), nil
	}
	if err != nil {
		if block && held && d.longPollWasCut(ctx, err) {
			return driver.State{Status: driver.Working, StatusMessage: d.lastMessage}, nil
		}
		return driver.State{}, jobError(err)
	}
	if held {
		look.PollAfter = 0
	}
	d.lastMessage = look.Word
	return stateOf(look), nil
}

// longPollWasCut tells a gateway that cuts long calls from a server that is down.
func (d *Driver) longPollWasCut(ctx context.Context, err error) bool {
	if e, ok := errors.AsType[*fault.Error](err); !ok || !e.Transient || e.RetryAfter > 0 {
		return false
	}
	_, err = d.session.Ask(ctx, "tools/list", session.Params{})
	return err == nil
}

// Answer implements [driver.Driver].
func (d *Driver) Answer(context.Context, map[string]session.Response) error {
	return fault.New(fault.Usage, "a job asks no questions")
}

// Cancel implements [driver.Driver].
func (d *Driver) Cancel(ctx context.Context) (driver.State, error) {
	return driver.State{}, jobError(d.job.Cancel(ctx, caller(d.session)))
}

// Close implements [driver.Driver].
func (d *Driver) Close() {}

// Events returns the result of the server's tool for the job's events or logs.
func (d *Driver) Events(ctx context.Context) (json.RawMessage, error) {
	result, err := d.job.Events(ctx, caller(d.session))
	return result, jobError(err)
}

// Details returns the result of the server's tool that describes the job, or nil.
func (d *Driver) Details(ctx context.Context) (json.RawMessage, error) {
	result, err := d.job.Details(ctx, caller(d.session))
	return result, jobError(err)
}

func stateOf(look jobs.Look) driver.State {
	state := driver.State{Status: driver.Working, StatusMessage: look.Word}
	switch look.Status {
	case jobs.Working:
		if look.PollAfter > 0 {
			state.PollIntervalMs = json.Number(strconv.FormatInt(look.PollAfter.Milliseconds(), 10))
		}
		return state
	case jobs.Completed:
		state.Status = driver.Completed
	case jobs.Failed:
		message := cmp.Or(fault.Excerpt(look.Message), "the job ended as "+cmp.Or(look.Word, "failed"))
		state.Status, state.Error = driver.Failed, fault.New(fault.Failure, "%s", message)
	case jobs.Cancelled:
		state.Status, state.Result = driver.Cancelled, look.Result
		return state
	}
	for _, artifact := range look.Artifacts {
		state.Artifacts = append(state.Artifacts, driver.Artifact(artifact))
	}
	state, _ = state.WithResult(look.Result) // caller lets only results through
	return state
}

func unfollowable(lost *jobs.Unfollowable) driver.State {
	return driver.State{Status: driver.Unknown, Result: lost.Reply, Error: fault.New(fault.OutcomeUnknown, "the job cannot be followed: %s", lost.Reason)}
}

// jobError returns an error of package jobs, or nil, as a [*fault.Error].
func jobError(err error) error {
	if err == nil {
		return nil
	}
	if lost, ok := errors.AsType[*jobs.Unfollowable](err); ok {
		return fault.New(fault.Usage, "%s", lost.Reason)
	}
	refused, ok := errors.AsType[*jobs.Refused](err)
	if !ok {
		return fault.From(err)
	}
	e := fault.New(fault.Unreachable, "%s", fault.Excerpt(refused.Message))
	switch {
	case refused.NotFound:
		e.Kind = fault.NotFound
	case refused.Auth:
		e.Kind = fault.Unauthorised
	default:
		e.Transient, e.RetryAfter = true, refused.RetryAfter
	}
	return e
}

// caller calls job tools in s.
func caller(s *session.Session) jobs.Caller {
	return func(ctx context.Context, name string, arguments json.RawMessage, slow bool) (json.RawMessage, error) {
		tool, err := s.Tool(ctx, name)
		if err != nil {
			return nil, err
		}
		request := s.NewCall(tool, session.Params{Arguments: arguments})
		if slow {
			request.Timeout = max(request.Timeout, slowTimeout)
		}
		result, err := s.Call(ctx, request)
		if err != nil {
			return nil, evidence.OfJob(err)
		}
		if !driver.IsResult(result) {
			return nil, fault.New(fault.Unreachable, "the tool %s gave no plain result", name)
		}
		return json.RawMessage(result), nil
	}
}
