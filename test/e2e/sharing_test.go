//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"mcptask/internal/mcptest"
)

// This file is about work that shares an id, a session or a server's process with other work.

// sameIDs has the server call its latest task "1", as each new process or session may.
func sameIDs(s *server) {
	s.On("*", func(r *request) {
		if tasks := s.Submissions(); r.Params["taskId"] == "1" {
			r.Params["taskId"] = tasks[len(tasks)-1].ID
		}
		result, err := r.Act()
		if task, ok := result["task"].(object); ok {
			task["taskId"] = "1"
		} else if result["taskId"] != nil {
			result["taskId"] = "1"
		}
		r.Respond(result, err)
	})
}

func TestSharingAnIDWithEarlierWork(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		sameIDs(s)
		failed := m.run("call", "--as-task", "fail").exits(0).record().has(`{"id":"1"}`)
		wantNoProcess(t, s)
		succeeded := m.submit("work")
		m.run("wait", succeeded).ends(0)
		m.run("wait", failed.id()).ends(exitFailed)
		m.fed(failed.line()).run("wait", "-").ends(exitFailed)
	})
}

func TestSharingAnIDWithARecordFromAnotherSession(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	sameIDs(s)
	m.run("call", "work").ends(0).has(`{"id":"1"}`)
	other := newMachine(t).on(s.URL).run("call", "--as-task", "fail").exits(0).record()
	m.fed(other.line()).run("wait", "-").ends(exitFailed)
	m.run("wait", "1").ends(0)
}

var plainAsker = tool{Name: "plain_ask", Plain: true, Ask: confirm}

func TestSharingAKeeperGivesNoTaskACallsQuestion(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.Add(plainAsker, tool{Name: "long", Looks: 40})
	m = m.on(s.Stdio())
	parked := m.run("call", "plain_ask").ends(exitInput).id()
	m.run("wait", m.submit("long"), "--answer", "approved=true").ends(0)
	wantRequests(t, s, "response", 0)
	m.run("update", parked, "--answer", "approved=true").ends(0).has(approved)
	wantNoProcess(t, s)
}

func TestSharingASessionParksOnlyTheRowThatAsks(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.Add(plainAsker, tool{Name: "long", Looks: 40}, tool{Name: "long_plain", Plain: true, Looks: 100})
	o := m.on(s.Stdio()).fed(`{"tool":"long_plain"}`+"\n"+`{"tool":"plain_ask"}`+"\n"+`{"tool":"long"}`).run("batch", "-").exits(exitInput)
	o.find(`{"line":1, "ok":true}`)
	o.find(`{"line":3, "ok":true}`)
	m.run("cancel", o.find(`{"line":2, "status":"input_required"}`).id()).exits(0)
}

func TestSharingASessionKeepsAnotherTasksQuestion(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	p := m.fed("{}\n{}\n").start("batch", "-", "--tool", "hold", "--events")
	p.until("both are printed", func() bool { return strings.Count(p.stdout.String(), "\n") == 2 }).signal(syscall.SIGINT).wait()
	waited, asked := s.Submissions()[0], s.Submissions()[1]

	question, looked := mcptest.Form("Go ahead?", "approved", "boolean"), polled(s)
	question["_meta"] = object{"io.modelcontextprotocol/related-task": object{"taskId": asked.ID}}
	s.On("GET", func(r *request) {
		r.Stream(": open\n\n")
		within(patience, looked)
		r.Send(object{"jsonrpc": "2.0", "id": 7, "method": "elicitation/create", "params": question})
		r.Send(object{"jsonrpc": "2.0", "id": 8, "method": "ping"}) // Its reply shows that the question has been read.
		r.Stall()
	})
	p = m.start("wait", waited.ID).until("the question has come", func() bool { return s.Count("response") > 0 })
	waited.Finish()
	p.wait().ends(0)
	m.run("wait", asked.ID).ends(exitInput).mentions("Go ahead?", "inputRequests")
}
