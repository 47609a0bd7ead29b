//go:build unix

package e2e

import (
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// These tests script the habits of the MCP Inspector's own task servers.

func modernInspector(t *testing.T) (*server, machine) {
	s, m := setup(t, modern)
	form := mcptest.Form("Approve this task?", "approved", "boolean")
	delete(form, "mode")
	s.Add(
		tool{Name: "modern_task", Looks: 2},
		tool{Name: "modern_input_task", Ask: map[string]object{"confirm": form}},
		tool{Name: "modern_loop_task", Ask: map[string]object{"confirm": form}},
	)
	editTasks(s, func(task object) { delete(task, "pollIntervalMs") })
	return s, m
}

func TestInspectorModernTask(t *testing.T) {
	t.Parallel()
	_, m := modernInspector(t)
	m.run("call", "modern_task").ends(0).has(`{"kind":"task", "era":"modern", "pollIntervalMs":null}`)
}

func TestInspectorModernInputTask(t *testing.T) {
	t.Parallel()
	_, m := modernInspector(t)
	m.run("call", "modern_input_task", "--answer", "approved=true").ends(0).has(approved)
}

func TestInspectorModernLoopTaskIsParked(t *testing.T) {
	t.Parallel()
	s, m := modernInspector(t)
	m.timeout *= 2 // The command gives the server 40 s to drop the question.
	s.On("tasks/update", mcptest.Reply(object{"resultType": "complete"}))
	m.run("call", "modern_loop_task", "--answer", "approved=true").ends(exitInput)
	if waited := time.Since(wantRequests(t, s, "tasks/update", 1)[0].Time); waited < 9*time.Second {
		t.Errorf("parked after %v, want the server given 10s", waited)
	}
}

// legacyInspector's tasks/result does not block, but is an error until the task is done.
func legacyInspector(t *testing.T, c config) (*server, machine) {
	s, m := setup(t, c)
	s.Add(tool{Name: "simple_task", TaskSupport: "required", Looks: 3})
	s.On("tasks/result", func(r *request) {
		if s.Submissions()[0].Status() == "completed" {
			r.Serve()
		} else {
			mcptest.Refuse(mcptest.CodeInternal, "Task "+r.TaskID()+" has no result stored")(r)
		}
	})
	return s, m
}

func TestInspectorSimpleTask(t *testing.T) {
	t.Parallel()
	_, m := legacyInspector(t, legacy)
	m.run("wait", m.submit("simple_task")).ends(0).has(`{"kind":"task", "era":"legacy", "result":"*"}`)
}

func TestInspectorElicitationTask(t *testing.T) {
	t.Parallel()
	s, m := legacyInspector(t, config{Style: mcptest.Legacy, AskOnGET: true})
	s.Add(tool{Name: "elicitation_task", TaskSupport: "required", Ask: confirm, Looks: 3})
	s.On("elicitation_task", afterTheStreamOpens(s))
	m.run("call", "elicitation_task", "--answer", "approved=true").ends(0).has(approved)
}
