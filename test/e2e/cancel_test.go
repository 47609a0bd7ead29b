//go:build unix

package e2e

import (
	"testing"

	"mcptask/internal/mcptest"
)

func TestCancel(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		a, b := m.submit("hold"), m.submit("hold")
		o := m.on("").run("cancel", a, b).exits(0)
		for _, task := range wantSubmissions(t, s, 2) {
			o.find(`{"id":%q, "status":"cancelled", "ok":false}`, task.ID)
		}
		m.run("wait", a).ends(exitCancelled)
		m.run("cancel", a).exits(0)
	})
}

func TestCancelledByAnotherClient(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		waiting := polled(s)
		p := m.start("call", "hold").until("it polls", waiting)
		only(t, s).Cancel()
		p.wait().ends(exitCancelled)
	})
}

// The legacy case gets -32602, here meaning that the task has ended.
func TestWaitingCancelRacesWithCompletion(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		id := m.submit("hold")
		task := only(t, s)
		tooLate := func(r *request) {
			task.Finish()
			r.Serve()
		}
		s.On("tasks/cancel", tooLate)
		s.On("jobs_cancel", tooLate)
		m.run("cancel", id).exits(0).record().has(`{"status":"completed"}`)
		m.run("wait", id).ends(0).has(`{"result":"*"}`)
	})
}

// The legacy case gets -32602, here meaning that the task is unknown.
func TestWaitingCancelOfAnUnknownTask(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		id := m.submit("hold")
		only(t, s).Expire()
		m.run("cancel", id).ends(exitNotFound)
	})
}

func TestWaitingTaskIsDeletedOnCancel(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		id := m.submit("hold")
		task := only(t, s)
		s.On("tasks/cancel", mcptest.Edit(func(object) { task.Expire() }))
		m.run("cancel", id).exits(0).record().has(`{"status":"cancelled"}`)
		m.run("wait", id).ends(exitCancelled)
	})
}

func TestCancelThatTheServerOnlyAcknowledges(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("tasks/cancel", mcptest.Reply(object{"resultType": "complete"}))
	id := m.submit("hold")
	m.run("cancel", id).exits(0).record().has(`{"status":"working"}`)
	m.run("cancel", id, "--wait", "--timeout", roomy(2).String()).ends(exitTimeout)

	waiting := polled(s)
	p := m.start("cancel", id, "--wait").until("it polls", waiting)
	only(t, s).Cancel()
	p.wait().exits(0).record().has(`{"status":"cancelled"}`)
}

func TestCancelWithoutSupport(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("initialize", mcptest.Edit(func(result object) {
		result["capabilities"] = mcptest.Parse(`{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}}}`)
	}))
	m.run("cancel", m.submit("hold")).exits(exitFailed).says("cancel")
	wantRequests(t, s, "tasks/cancel", 0)
}
