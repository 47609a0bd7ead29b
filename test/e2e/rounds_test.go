//go:build unix

package e2e

import (
	"strconv"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

func TestRoundsThatOnlyCarryStateAreWaitedFor(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", func(r *request) {
		state, _ := r.Params["requestState"].(string)
		if round, _ := strconv.Atoi(state); round < 25 {
			r.Respond(object{"resultType": "input_required", "requestState": strconv.Itoa(round + 1)}, nil)
			return
		}
		r.Serve()
	})
	m.run("call", "echo").ends(0)
	wantRequests(t, s, "echo", 26)
}

func TestRoundsThatOnlyCarryStateEndAtTheTimeoutAndGoOn(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", mcptest.Reply(object{"resultType": "input_required", "requestState": "busy"}))
	// The timeout must come between two rounds, since one that it cuts off is of unknown outcome.
	id := m.run("call", "echo", "--interval", "1h", "--timeout", roomy(3).String()).ends(exitTimeout).id()
	s.On("echo", nil)
	m.run("wait", id).ends(0)
	if calls := s.Requests("echo"); calls[len(calls)-1].Params["requestState"] != "busy" {
		t.Errorf("the last call is %s", calls[len(calls)-1].Body)
	}
}

func TestRoundsAnswerThatShowsLateIsWaitedFor(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s, m := setup(t, modern)
	s.On("tasks/update", func(r *request) {
		r.Respond(object{"resultType": "complete"}, nil)
		time.AfterFunc(15*time.Second, func() { _, _ = r.Act() })
	})
	m.run("call", "ask", "--answer", "approved=true").ends(0)
	wantRequests(t, s, "tasks/update", 1)
}
