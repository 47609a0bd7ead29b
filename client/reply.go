package client

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptask/internal/jsonx"
)

// This file reads what a server answers to tools/call.

// refused is the state of a call that got a JSON-RPC error.
func (p *pendingCall) refused(e *Error) State {
	var data struct{ Elicitations []json.RawMessage }
	if e.Code == mcp.CodeURLElicitationRequired && json.Unmarshal(e.Data, &data) == nil && len(data.Elicitations) > 0 {
		asked := map[string]InputRequest{}
		for i, request := range data.Elicitations {
			asked["url-"+strconv.Itoa(i+1)] = InputRequest{Method: elicitMethod, Params: request}
		}
		return p.questioned(asked, nil)
	}
	return State{Status: Failed, Error: &Error{Kind: Failure, Message: e.Message, Code: e.Code, Data: e.Data}}
}

// questioned is the state of a call that must be sent again, with answers.
func (p *pendingCall) questioned(asked map[string]InputRequest, requestState jsonx.View) State {
	call := p.mark.Call
	call.Asked, call.Responses, call.RequestState, call.RequestID = asked, nil, json.RawMessage(requestState), 0
	p.first = false
	p.session.holdsWork.Store(true)
	return call.state()
}

// replied reads the call's result, and turns the work into what that makes it.
func (p *pendingCall) replied(ctx context.Context, result jsonx.View) State {
	var reply struct{ ResultType, Task, TaskID, Content, InputRequests, RequestState jsonx.View }
	_ = json.Unmarshal(result, &reply) // what is no object is refused below
	resultType := reply.ResultType.Text()
	switch {
	case resultType == "input_required":
		return p.questioned(readRequests(reply.InputRequests), reply.RequestState)
	case reply.Task != nil && (resultType == "task" || p.era == Legacy) && readTask(reply.Task).TaskID != nil:
		return p.becomeTask(readTask(reply.Task))
	case resultType == "task" || (resultType == "" && reply.TaskID != nil && reply.Content == nil):
		if task := readTask(result); task.TaskID.Text() != "" {
			return p.becomeTask(task)
		}
	case reply.Task == nil || reply.Content != nil:
		if state, ok := (State{Status: Completed}).withResult(result); ok {
			if !state.OK() || (p.session.remembered && resultType == "") {
				defer p.client.Forget() // so that a stale memory fails only once
			}
			return p.lookForJob(ctx, state)
		}
	}
	return State{Status: Unknown, Result: json.RawMessage(result), Error: errorf(OutcomeUnknown,
		"the reply to the call is neither a result nor a handle (resultType %q), so the work may be running", resultType)}
}

func (p *pendingCall) becomeTask(seed wireTask) State {
	t, s := p.Task, p.session
	s.holdsWork.Store(true)
	s.hub.transfer(callOwner(p.flight.request.ID), seed.TaskID.Text())
	t.id, t.kind, t.style = seed.TaskID.Text(), KindTask, &legacyTask{Task: t}
	if call := t.mark.Call; call.Jobs == JobsRequired {
		t.mark.Call = &savedCall{Tool: call.Tool, Arguments: call.Arguments, Jobs: call.Jobs}
	} else {
		t.mark.Call = nil
	}
	if s.era == Modern {
		t.style = &modernTask{t}
	}
	t.join(s)

	state := seed.state()
	if state.Status == Completed || state.Status == Failed {
		if ended, ok := state.withResult(seed.Result); ok || state.Error != nil {
			return ended
		}
	}
	switch state.Status {
	case Completed, Failed, Unknown: // a look will tell more
		state.Status = Working
		t.inbox.notify()
	case InputRequired:
		t.inbox.notify()
	}
	return state
}
