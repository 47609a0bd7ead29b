//go:build unix

package e2e

import (
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// slowPolling has both eras asking for a poll an hour, so that only something else can end a wait in time.
func slowPolling(push bool) map[string]config {
	return map[string]config{
		"modern": {Style: mcptest.Modern, Poll: time.Hour, Push: push},
		"legacy": {Style: mcptest.Legacy, Poll: time.Hour, Push: push},
	}
}

func TestPushEndsTheWait(t *testing.T) {
	across(t, slowPolling(true), map[string]bool{"HTTP": false, "stdio": true}, func(t *testing.T, s *server, m machine, stdio bool) {
		if stdio {
			m = m.on(s.Stdio())
		}
		p := m.start("call", "hold").until("it listens", func() bool {
			tasks := s.Submissions()
			return len(tasks) == 1 && tasks[0].Watched()
		})
		only(t, s).Finish()
		p.wait().ends(0).has(`{"result":"*"}`)
	})
}

func TestPushReachesALaterWait(t *testing.T) {
	in(t, slowPolling(true), func(t *testing.T, s *server, m machine) {
		id := m.submit("hold")
		task, looked := only(t, s), polled(s)
		p := m.start("wait", id).until("it has looked and listens", func() bool { return looked() && task.Watched() })
		task.Finish()
		p.wait().ends(0)
	})
}

func TestPushKeepsAPollAsANet(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "work", Looks: 1})
	s.On("subscriptions/listen", func(r *request) {
		acknowledge(r)
		r.Stall()
	})
	m.run("call", "work").ends(0)
}

func TestPushIsNotNeeded(t *testing.T) {
	across(t, eras, map[string]handler{
		"refused": mcptest.Status(405, ""),
		"failing": mcptest.Status(500, ""),
		"dropped": mcptest.Drop,
		"silent":  mcptest.Stall,
	}, func(t *testing.T, s *server, m machine, fault handler) {
		s.On("subscriptions/listen", fault)
		s.On("GET", fault)
		m.run("call", "work").ends(0)
		only(t, s)
	})
}

// acknowledge agrees to all that a subscriptions/listen asks for, and returns its notifications' _meta.
func acknowledge(r *request) object {
	meta := object{"io.modelcontextprotocol/subscriptionId": r.ID}
	r.Send(mcptest.Notification("notifications/subscriptions/acknowledged", object{"_meta": meta, "notifications": r.Params["notifications"]}))
	return meta
}

func TestWaitingStrayNotificationsNeverMoveStateBackwards(t *testing.T) {
	type stray struct {
		op, status string // the notification goes out ahead of the answer to op
		other      bool
	}
	streaming := map[string]config{"modern": {Style: mcptest.Modern, EventStream: true}, "legacy": {Style: mcptest.Legacy, EventStream: true}}
	across(t, streaming, map[string]stray{
		"before the handle": {op: "work", status: "working"},
		"late and twice":    {op: "tasks/get", status: "working"},
		"late for a result": {op: "tasks/result", status: "working"},
		"for another task":  {op: "tasks/get", status: "failed", other: true},
	}, func(t *testing.T, s *server, m machine, tt stray) {
		s.On(tt.op, func(r *request) {
			result, err := r.Act()
			fields := object{"taskId": s.Submissions()[0].ID, "status": tt.status, "lastUpdatedAt": "2020-01-01T00:00:00Z"}
			if tt.other {
				fields["taskId"] = "someone-elses"
			}
			for range 2 {
				for _, method := range []string{"notifications/tasks", "notifications/tasks/status"} {
					r.Send(mcptest.Notification(method, fields))
					r.Push(mcptest.Notification(method, fields))
				}
			}
			r.Respond(result, err)
		})
		records := m.run("call", "work", "--events").exits(0).records()
		id := only(t, s).ID
		for _, r := range records[:len(records)-1] {
			r.has(`{"id":%q, "status":"working"}`, id)
		}
		records[len(records)-1].has(endings[0])
	})
}

func TestWaitingStaleNotificationAfterTheEnd(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Modern, Poll: time.Hour})
	s.On("subscriptions/listen", func(r *request) {
		meta, task := acknowledge(r), s.Submissions()[0]
		task.Finish()
		for _, fields := range []object{
			{"taskId": "someone-elses", "status": "cancelled"},
			{"taskId": task.ID, "status": "completed", "result": mcptest.Text("done")},
			{"taskId": task.ID, "status": "working"},
		} {
			fields["_meta"] = meta
			r.Send(mcptest.Notification("notifications/tasks", fields))
		}
		r.Stall()
	})
	m.run("get", m.run("call", "hold").ends(0).id()).ends(0)
}
