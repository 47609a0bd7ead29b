package legacy

import (
	"context"
	"time"

	"mcptask/internal/driver"
	"mcptask/internal/evidence"
	"mcptask/internal/fault"
	"mcptask/internal/jsonx"
	"mcptask/internal/session"
)

// resultTimeout bounds tasks/result once the task has ended.
const resultTimeout = 2 * time.Minute

// openResult leaves tasks/result open, and reports false if too many are.
func (d *Driver) openResult() bool {
	if d.result == nil || (d.result.IsDone() && d.result.Err != nil) {
		d.result = d.session.OpenResult(d.saved.ID, d.inbox)
	}
	return d.result != nil
}

// resultOutlivesTask reports whether the server dropped the task because its
// result was read: by us, or by an earlier command whose reply a keeper still has.
func (d *Driver) resultOutlivesTask(ctx context.Context, lookErr *fault.Error) bool {
	if lookErr.Kind != fault.NotFound || lookErr.Certain {
		return false
	}
	if d.result == nil && !d.session.Pool().IsHTTP() && !d.saved.InDoubt() {
		d.openResult()
	}
	return d.result != nil && d.result.Wait(ctx, time.Second) && d.result.Err == nil
}

// finish adds the result to the state of an ended task.
func (d *Driver) finish(ctx context.Context, state driver.State) (driver.State, error) {
	state, err := d.addResult(ctx, state)
	d.ended = err == nil
	return state, err
}

func (d *Driver) addResult(ctx context.Context, state driver.State) (driver.State, error) {
	if state.Status == driver.Cancelled {
		return state, nil
	}
	result, err := d.fetchResult(ctx)
	if err != nil {
		e := evidence.OfTask(err)
		switch {
		case !e.IsAnswer():
			return driver.State{}, e
		case state.Status == driver.Failed:
			state.Error = fault.FromRPC(e.Cause.RPC)
			return state, nil
		case e.Kind == fault.NotFound:
			return driver.State{}, e
		}
		return driver.State{}, fault.BadReply("the task has completed, but the server refuses its result: %v", err)
	}
	state, hasResult := state.WithResult(result)
	if !hasResult && state.Status == driver.Completed {
		return driver.State{}, fault.BadReply("the task has completed, but the server gives no result that we know")
	}
	return state, nil
}

func (d *Driver) fetchResult(ctx context.Context) (jsonx.View, error) {
	if early := d.result; early != nil {
		d.result = nil
		if early.Wait(ctx, time.Second) && early.Err == nil {
			return early.Result, nil
		}
		early.Abort()
	}
	request := d.session.NewRequest("tasks/result", session.Params{TaskID: d.saved.ID})
	request.Timeout = max(request.Timeout, resultTimeout)
	return d.session.Call(ctx, request)
}
