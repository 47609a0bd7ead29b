package client_test

import (
	"errors"
	"testing"

	"mcptask/client"
	"mcptask/internal/mcptest"
)

func kindOf(err error) client.ErrorKind {
	if e, ok := errors.AsType[*client.Error](err); ok {
		return e.Kind
	}
	return ""
}

// sendUnanswered returns a call that ran, and whose reply was lost.
func sendUnanswered(t *testing.T, call client.Call) (*mcptest.Server, *client.Client, *client.Task) {
	s := mcptest.Start(t, mcptest.Config{Style: mcptest.Modern})
	s.On(call.Tool, mcptest.Script(mcptest.AfterActing(mcptest.Drop)))
	c := client.New(client.Server{URL: s.URL}, client.Options{})
	t.Cleanup(c.Close)
	task, err := c.Prepare(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(task.Close)
	if _, err := task.Send(t.Context()); kindOf(err) != client.OutcomeUnknown {
		t.Fatalf("the first send gave %v", err)
	}
	return s, c, task
}

func TestSendIsRefusedOnceTheCallMayHaveRun(t *testing.T) {
	s, c, task := sendUnanswered(t, client.Call{Tool: "work", IdempotencyKey: "the tool takes none"})
	if _, err := task.Send(t.Context()); kindOf(err) != client.OutcomeUnknown || task.Unsent() {
		t.Errorf("the second send gave %v, and Unsent is %t", err, task.Unsent())
	}
	if _, err := c.Attach(task.Handle()); kindOf(err) != client.OutcomeUnknown {
		t.Errorf("attaching its handle gave %v", err)
	}
	if state, err := task.Get(t.Context()); err != nil || state.Status != client.Unknown {
		t.Errorf("a look gave %+v, %v", state, err)
	}
	if n := s.Count("work"); n != 1 {
		t.Errorf("the call was sent %d times", n)
	}
}

func TestSendRepeatsACallUnderItsIdempotencyKey(t *testing.T) {
	s, _, task := sendUnanswered(t, client.Call{Tool: "paid", IdempotencyKey: "k"})
	if _, err := task.Send(t.Context()); err != nil {
		t.Fatal(err)
	}
	if made := s.Submissions(); len(made) != 1 || task.Handle().ID != made[0].ID {
		t.Errorf("%d submissions, and the handle is %+v", len(made), task.Handle())
	}
}
