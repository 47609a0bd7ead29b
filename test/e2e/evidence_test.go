//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// refuseWith answers the request's own id with a JSON-RPC error and an HTTP status.
func refuseWith(status, code int, message string) handler {
	return func(r *request) {
		jsonStatus(status, mcptest.Encode(r.Response(nil, &mcptest.Error{Code: code, Message: message})))(r)
	}
}

func TestEvidenceToolErrorIsNoLostSession(t *testing.T) {
	each(t, map[string]handler{
		"400 about a session":     refuseWith(400, -32000, "the checkout session has expired"),
		"404 about a session":     refuseWith(404, -32001, "Session not found"),
		"400 not initialized":     refuseWith(400, -32000, "the repository is not initialized"),
		"400 in plain text":       mcptest.Status(400, "no valid session"),
		"404 with nothing at all": mcptest.Status(404, ""),
	}, func(t *testing.T, refuse handler) {
		s, m := setup(t, legacy)
		s.On("work", mcptest.AfterActing(refuse))
		m.run("call", "work", "--key", "k").ends(exitFailed)
		m.run("call", "work", "--key", "k").ends(exitFailed).has(`{"replayed":true}`)
		only(t, s)
	})
}

func TestEvidenceSessionEndsJustAfterTheToolFailed(t *testing.T) {
	each(t, map[string]handler{
		"with another status":           refuseWith(404, -32001, "Session not found"),
		"with the same status and code": refuseWith(400, -32000, "Bad Request: No valid session ID provided"),
	}, func(t *testing.T, refuseSession handler) {
		s, m := setup(t, legacy)
		s.On("work", mcptest.AfterActing(func(r *request) {
			s.On("tools/list", mcptest.Script(refuseSession))
			refuseWith(400, -32000, "the checkout session has expired")(r)
		}))
		m.run("call", "work").ends(exitFailed)
		only(t, s)
	})
}

func TestEvidenceSessionThatCannotBeCheckedLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("work", mcptest.AfterActing(func(r *request) {
		s.On("tools/list", mcptest.Status(503, ""))
		r.HTTP(404, "")
	}))
	m.run("call", "work").ends(exitUnknown)
	only(t, s)
}

func TestEvidenceProxyRefusalLeavesTheKeyFree(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		s.On("work", mcptest.Script(mcptest.Status(413, "<html><h1>413 Request Entity Too Large</h1></html>", "Content-Type", "text/html")))
		m.run("call", "work", "--key", "k").exits(exitFailed).says("413")
		m.run("call", "work", "--key", "k").ends(0)
		only(t, s)
	})
}

func TestEvidenceInternalErrorIsNoMissingTask(t *testing.T) {
	across(t, eras, map[string]string{
		"no such host": "task store: lookup redis: no such host",
		"expired":      "task store: the certificate has expired",
		"its id":       "task ID: table does not exist",
	}, func(_ *testing.T, s *server, m machine, message string) {
		id := m.submit("work")
		s.On("tasks/get", mcptest.Refuse(mcptest.CodeInternal, strings.Replace(message, "ID", id, 1)))
		m.run("wait", id, "--retry-for", "1s").ends(exitUnreachable)
		s.On("tasks/get", mcptest.First(2, mcptest.Refuse(mcptest.CodeInternal, message)))
		m.run("wait", id).ends(0)
	})
}

func TestEvidenceInternalErrorAboutATaskWhoseSessionIsGone(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	id := m.submit("hold")
	s.EndSessions()
	s.On("tasks/get", func(r *request) {
		_, err := r.Act()
		if err.Code == mcptest.CodeInvalidParams {
			err = &mcptest.Error{Code: mcptest.CodeInternal, Message: "Task " + id + " not found"}
		}
		r.Respond(nil, err)
	})
	m.run("wait", id).ends(exitNotFound)
}

// A countingServer gives its tasks the ids task-1, task-2 and so on, and starts
// counting anew when it restarts.
type countingServer struct {
	mu      sync.Mutex
	real    map[string]string
	process *mcptest.Process
}

func countIDs(s *server) *countingServer {
	c := &countingServer{real: map[string]string{}}
	s.On("*", func(r *request) {
		c.mu.Lock()
		if r.Process != c.process {
			c.process, c.real = r.Process, map[string]string{}
		}
		shown := r.TaskID()
		if id := c.real[shown]; id != "" {
			r.Params["taskId"] = id
			if r.Header != nil {
				r.Header.Set("Mcp-Name", id)
			}
		}
		c.mu.Unlock()
		mcptest.Edit(func(result object) { c.rename(result, shown) })(r)
	})
	return c
}

func (c *countingServer) rename(result object, shown string) {
	if task, nested := result["task"].(object); nested {
		result = task
	}
	id, isTask := result["taskId"].(string)
	if !isTask {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if shown == "" {
		shown = fmt.Sprint("task-", len(c.real)+1)
		c.real[shown] = id
	}
	result["taskId"] = shown
}

func (c *countingServer) restart(s *server) {
	s.EndSessions()
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.real)
}

var sharedEras = map[string]config{"modern": modern, "legacy": {Style: mcptest.Legacy, SharedTasks: true}}

func TestEvidenceReusedIDIsOtherWork(t *testing.T) {
	across(t, sharedEras, map[string]string{
		"wait": "wait task-1", "get": "get task-1", "cancel": "cancel task-1", "the key": "call hold --key ours",
	}, func(t *testing.T, s *server, m machine, command string) {
		counter := countIDs(s)
		m.submit("hold", "--key", "ours")
		counter.restart(s)
		if id := newMachine(t).on(s.URL).submit("hold"); id != "task-1" {
			t.Fatalf("the other work has the id %s", id)
		}
		if command != "cancel task-1" {
			s.Submissions()[1].Finish()
		}
		m.run(words(command)...).ends(exitNotFound).mentions("other work", "error")
		wantRequests(t, s, "tasks/cancel", 0)
		wantRequests(t, s, "tasks/result", 0)
		wantSubmissions(t, s, 2)
	})
}

func TestEvidenceCreatedAtThatVariesIsStillOurWork(t *testing.T) {
	across(t, eras, map[string]func(stored time.Time) string{
		"stamped anew":             func(time.Time) string { return time.Now().Format(time.RFC3339Nano) },
		"stamped anew, in seconds": func(time.Time) string { return time.Now().Add(time.Minute).Format(time.RFC3339) },
		"stored in seconds":        func(stored time.Time) string { return stored.Format(time.RFC3339) },
		"stored in another zone":   func(stored time.Time) string { return stored.In(time.FixedZone("", 7200)).Format(time.RFC3339Nano) },
	}, func(_ *testing.T, s *server, m machine, stamp func(time.Time) string) {
		s.On("tasks/get", mcptest.Edit(func(task object) {
			stored, _ := time.Parse(time.RFC3339Nano, task["createdAt"].(string))
			task["createdAt"] = stamp(stored)
		}))
		m.run("wait", m.submit("work")).ends(0)
	})
}

func TestEvidenceNewProcessIsAskedForAStoredTask(t *testing.T) {
	in(t, map[string]config{
		"modern": {Style: mcptest.Modern, SharedTasks: true}, "legacy": {Style: mcptest.Legacy, SharedTasks: true},
	}, func(t *testing.T, s *server, m machine) {
		id := m.on(s.Stdio()).submit("hold")
		first := s.Processes()[0]
		first.Exit()
		eventually(t, "the server has exited", first.Exited)
		only(t, s).Finish()
		m.on("").run("wait", id).ends(0)
		only(t, s)
	})
}

func TestEvidenceNewProcessHasOtherWorkByTheID(t *testing.T) {
	across(t, eras, map[string]func(task object){
		"another createdAt":  func(task object) { task["createdAt"] = "2099-01-01T00:00:00Z" },
		"no createdAt":       func(task object) { delete(task, "createdAt") },
		"a createdAt of now": func(task object) { task["createdAt"] = time.Now().Format(time.RFC3339Nano) },
	}, func(t *testing.T, s *server, m machine, stamp func(object)) {
		countIDs(s)
		id := m.on(s.Stdio()).submit("hold")
		first := s.Processes()[0]
		first.Exit()
		eventually(t, "the server has exited", first.Exited)
		s.On("tasks/get", func(r *request) {
			task := object{"taskId": r.TaskID(), "status": "completed", "result": mcptest.Text("not ours")}
			stamp(task)
			r.Respond(task, nil)
		})
		s.On("tasks/result", mcptest.Reply(mcptest.Text("not ours")))
		m.on("").run("wait", id).hides("not ours").ends(exitNotFound)
	})
}

// twoRounds asks for "first" and then for "second". Its requestState is valid
// until the epoch changes.
type twoRounds struct {
	epoch, runs atomic.Int32
	price       atomic.Int32 // shown in the first question
}

func (w *twoRounds) serve(r *request) {
	epoch := fmt.Sprint(w.epoch.Load(), ":")
	ask := func(key, message string) {
		r.Respond(object{"resultType": "input_required", "requestState": epoch + key, "inputRequests": object{
			key: object{"method": "elicitation/create", "params": mcptest.Form(message, key, "string")},
		}}, nil)
	}
	switch r.Params["requestState"] {
	case nil:
		ask("first", fmt.Sprint("Pay ", w.price.Load(), "?"))
	case epoch + "first":
		ask("second", "Where to?")
	case epoch + "second":
		w.runs.Add(1)
		r.Respond(object{"resultType": "complete", "content": []any{}, "structuredContent": r.Params["inputResponses"]}, nil)
	default:
		r.Respond(nil, &mcptest.Error{Code: mcptest.CodeInvalidParams, Message: "no", Data: object{"reason": "invalid_request_state"}})
	}
}

// parkedAtSecond returns a call whose first question has its answer.
func parkedAtSecond(t *testing.T) (_ *twoRounds, _ machine, id string) {
	s, m := setup(t, modern)
	w := &twoRounds{}
	s.On("echo", w.serve)
	return w, m, m.run("call", "echo", "--answer", "first=yes").ends(exitInput).id()
}

func TestEvidenceExpiredRequestStateStartsTheCallAgain(t *testing.T) {
	t.Parallel()
	w, m, id := parkedAtSecond(t)
	w.epoch.Add(1)
	m.run("update", id, "--answer", "second=home").ends(0).has(`{"data":{"second":{"content":{"second":"home"}}}}`)
	if runs := w.runs.Load(); runs != 1 {
		t.Errorf("the tool ran %d times", runs)
	}
}

func TestEvidenceOldAnswerDoesNotFitAChangedQuestion(t *testing.T) {
	t.Parallel()
	w, m, id := parkedAtSecond(t)
	w.epoch.Add(1)
	w.price.Store(1000)
	m.run("update", id, "--answer", "second=home", "--wait").ends(exitInput).mentions("Pay 1000?", "inputRequests")
	m.run("update", id, "--answer", "first=yes").ends(0)
}

func TestEvidenceRequestStateThatIsAlwaysRefusedEnds(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	w := &twoRounds{}
	s.On("echo", func(r *request) {
		w.epoch.Add(1)
		w.serve(r)
	})
	m.run("call", "echo", "--answer", "first=yes").ends(exitFailed)
	wantRequests(t, s, "echo", 4)
}

func TestEvidencePushedProgressCausesNoPoll(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Legacy, Poll: time.Hour})
	p := m.start("call", "hold", "-q")
	p.until("the task is made", func() bool { return len(s.Submissions()) > 0 && s.Count("GET") > 0 })
	task, session := only(t, s), s.Requests("hold")[0]
	push := func(status string, step int) {
		session.Push(object{"jsonrpc": "2.0", "method": "notifications/tasks/status", "params": object{
			"taskId": task.ID, "status": status, "statusMessage": fmt.Sprint("step ", step),
		}})
		time.Sleep(5 * time.Millisecond)
	}
	for step := range 400 {
		push("working", step)
	}
	if n := s.Count("tasks/get"); n > 3 {
		t.Errorf("400 pushes of progress caused %d polls", n)
	}
	task.Finish()
	push("completed", 400)
	p.wait().ends(0)
}

func TestEvidenceFloodOfPingsIsAnsweredInTurn(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Legacy, EventStream: true})
	var open, overlaps atomic.Int32
	s.On("response", func(r *request) {
		if open.Add(1) > 1 {
			overlaps.Add(1)
		}
		time.Sleep(time.Millisecond)
		open.Add(-1)
		r.Respond(nil, nil)
	})
	s.On("echo", func(r *request) {
		for id := range 3000 {
			r.Send(object{"jsonrpc": "2.0", "id": id, "method": "ping"})
		}
		within(patience, func() bool { return s.Count("response") >= 100 })
		r.Serve()
	})
	m.run("call", "echo").ends(0)
	if n := overlaps.Load(); n > 0 || s.Count("response") < 100 {
		t.Errorf("%d of %d replies were sent beside another", n, s.Count("response"))
	}
}

func TestEvidenceSlowResultThatIsGivenOnlyOnce(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("tasks/result", mcptest.Script(func(r *request) {
		result, err := r.Act()
		s.Submissions()[0].Expire()
		within(patience, func() bool { return s.Count("tasks/result") > 1 || s.Count("DELETE") > 0 })
		r.Respond(result, err)
	}))
	m.run("call", "ask", "--answer", "approved=true").ends(0)
}
