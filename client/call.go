package client

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptask/internal/wire"
)

// handlePatience is how long a question that overtakes a task's handle waits for it.
const handlePatience = time.Second

// A pendingCall is the style of work that has no handle yet: it is unsent, or
// was answered with questions, or is held open by a legacy server that asks.
type pendingCall struct {
	*Task
	idempotent bool
	first      bool // the server has not answered it yet, so any session will do
	flight     *flight
	leaving    func() error
}

func callOwner(requestID int64) string { return "\x00" + strconv.FormatInt(requestID, 10) }

func isCallOwner(owner string) bool { return strings.HasPrefix(owner, "\x00") }

// Unsent reports whether the next step is [Task.Send]: after [Client.Prepare],
// and again once each question that the server put to the call has its answer.
func (t *Task) Unsent() bool {
	call := t.mark.Call
	return t.kind == KindCall && call != nil && call.RequestID == 0 && len(call.Responses) >= len(call.Asked)
}

// Idempotent reports whether the call carries an idempotency key, so that it
// may be sent again even if it may have run.
func (t *Task) Idempotent() bool {
	call, ok := t.style.(*pendingCall)
	return ok && call.idempotent
}

// OnLeaving has f called, from any goroutine, at the last moment before the call
// leaves. If f fails, the call does not. It serves those who note what they send.
func (t *Task) OnLeaving(f func() error) {
	if call, ok := t.style.(*pendingCall); ok {
		call.leaving = f
	}
}

// Send submits the call, and returns once there is a handle, a result or a
// question. A refusal is a failed state, not an error. After an error of kind
// [OutcomeUnknown] the call may have run; after any other, it did not.
func (t *Task) Send(ctx context.Context) (State, error) {
	call, ok := t.style.(*pendingCall)
	if !ok || !t.Unsent() {
		return State{}, errorf(Usage, "the call has already been sent")
	}
	state, err := call.send(ctx)
	if err != nil {
		return State{}, err
	}
	t.markSession()
	return t.settle(ctx, state), nil
}

func (p *pendingCall) send(ctx context.Context) (State, error) {
	for healed := false; ; healed = true {
		if err := p.connect(ctx); err != nil {
			return State{}, err
		}
		s := p.session
		tool, err := p.client.tool(ctx, s, p.mark.Call.Tool)
		if err == nil {
			if p.launch(ctx, tool); !p.flight.landed() {
				return p.asking(), nil
			}
			p.mark.Call.RequestID = 0
			if err = callFault(p.flight.err); err == nil {
				return p.replied(ctx, p.flight.result), nil
			}
		}
		if !healed && p.heal(ctx, tool, err) {
			continue
		}
		switch e := asError(err); {
		case s.web != nil && p.client.retireIfLost(s, err):
			e.Kind, e.transient = Unreachable, p.first // it was turned away unread
			return State{}, e
		case e.Kind == Failure:
			return p.refused(e), nil
		}
		return State{}, err
	}
}

func (p *pendingCall) connect(ctx context.Context) error {
	if !p.first {
		return p.inSession(ctx, func() error {
			_, err := p.client.tools(ctx, p.session)
			return err
		})
	}
	s, err := p.client.session(ctx, sessionKey{})
	if err == nil {
		p.join(s)
	}
	return err
}

// heal mends what made the server turn the call away, and reports whether the
// call provably did not run and is worth sending again.
func (p *pendingCall) heal(ctx context.Context, tool Tool, err error) bool {
	c, s := p.client, p.session
	if asError(err).Code == mcp.CodeHeaderMismatch && asError(err).Kind == Failure {
		_, err := c.listTools(ctx, s)
		return err == nil
	}
	if !c.heal(ctx, s, err) {
		return false
	}
	p.first = tool.Name == "" || p.mark.Call.RequestState == nil
	return p.first
}

// launch sends the call and waits until it lands or a question comes.
func (p *pendingCall) launch(ctx context.Context, tool Tool) {
	s, call := p.session, p.mark.Call
	body := params{Name: call.Tool, Arguments: call.Arguments}
	if s.era == Modern {
		body.InputResponses, body.RequestState = call.Responses, call.RequestState
	} else if asksForTask(tool, call.Jobs) {
		body.Task = &taskParams{TTL: call.TTLMs}
	}
	request := p.client.newRequest(s.era, "tools/call", body)
	request.Timeout, request.Owner, request.Leaving = 0, callOwner(request.ID), p.leaving
	tool.mirror(call.Arguments, request.Header)
	call.RequestID = request.ID
	p.inbox.makesTask.Store(body.Task != nil)
	p.join(s)
	s.listen(ctx, "", true)
	if body.Task != nil {
		s.holdsWork.Store(true)
	}

	p.flight = p.client.fly(s.conn.Call, request, p.wakeOnLanding)
	for {
		select {
		case <-p.flight.done:
			return
		case <-ctx.Done():
			p.flight.abort()
			return
		case <-p.inbox.news():
		}
		if body.Task != nil && p.flight.within(ctx, handlePatience) {
			return
		}
		if p.collect(false) > 0 {
			return
		}
	}
}

func (p *pendingCall) wakeOnLanding(*flight) {
	if p.inbox.hadQuestion.Load() {
		p.inbox.notify()
	}
}

// asking is the state of a call that the server holds open.
func (p *pendingCall) asking() State {
	p.session.holdsWork.Store(true)
	p.inbox.hadQuestion.Store(true)
	if p.flight != nil {
		p.mark.Call.Cursor = p.flight.request.Cursor.String()
	}
	return p.withQuestions(State{Status: Working})
}

func (p *pendingCall) get(ctx context.Context, block bool) (State, error) {
	call := p.mark.Call
	if call.RequestID == 0 {
		return call.state(), nil
	}
	p.session.listen(ctx, p.mark.Cursor, true)
	open := p.collect(false) > 0
	if p.flight == nil && (block || !open) {
		p.awaitReply()
		p.flight.within(ctx, lingerTime) // it may have come long ago
	}
	if p.flight == nil || !p.flight.landed() || (open && p.flight.err != nil) {
		return p.asking(), nil
	}
	err := callFault(p.flight.err)
	switch {
	case err == nil:
		return p.replied(ctx, p.flight.result), nil
	case asError(err).Kind == Failure:
		return p.refused(asError(err)), nil
	}
	return State{Status: Unknown, Error: errorf(OutcomeUnknown, "%v", err)}, nil
}

// awaitReply listens for the reply to a call that an earlier process sent.
func (p *pendingCall) awaitReply() {
	request := &wire.Request{ID: p.mark.Call.RequestID, Owner: callOwner(p.mark.Call.RequestID)}
	request.Cursor.Set(p.mark.Call.Cursor)
	p.inbox.hadQuestion.Store(true)
	p.flight = p.client.fly(p.session.conn.Await, request, p.wakeOnLanding)
}

func (c *savedCall) state() State {
	open := maps.Clone(c.Asked)
	for key := range c.Responses {
		delete(open, key)
	}
	if len(open) == 0 {
		return State{Status: Working}
	}
	return State{Status: InputRequired, InputRequests: open}
}

func (p *pendingCall) answer(ctx context.Context, responses map[string]Response) error {
	call := p.mark.Call
	if call.RequestID != 0 {
		if p.flight == nil {
			p.awaitReply()
		}
		return p.reply(ctx, responses)
	}
	if call.Responses == nil {
		call.Responses = map[string]Response{}
	}
	for key, response := range responses {
		if _, asked := call.Asked[key]; !asked {
			continue
		}
		call.Responses[key] = response
		if p.era == Legacy && response.Action != Accept {
			// There is no way to tell the server, and the call would only be refused again.
			p.settle(ctx, State{Status: Cancelled, StatusMessage: "a URL that the server requires was not visited"})
		}
	}
	return nil
}

func (p *pendingCall) cancel(ctx context.Context) (State, error) {
	if p.flight.succeeded() && p.mark.Call.RequestID != 0 {
		if state := p.replied(ctx, p.flight.result); p.kind == KindCall || state.Status.Ended() {
			return state, nil
		}
		return p.style.cancel(ctx)
	}
	if id := p.mark.Call.RequestID; id != 0 {
		if err := p.session.tell(ctx, wire.Cancellation(strconv.AppendInt(nil, id, 10))); err != nil {
			return State{}, readFault(err)
		}
		p.dismissQuestions(ctx)
	}
	return State{Status: Cancelled}, nil
}

func (p *pendingCall) close() {
	p.flight.abort()
	if call := p.mark.Call; call != nil && call.RequestID != 0 && p.flight != nil {
		call.Cursor = p.flight.request.Cursor.String()
		p.collect(false)
	}
}
