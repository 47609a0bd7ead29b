//go:build unix

package e2e

import (
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

// This file is about ids that a server denies, uses twice, or starts with a dash.

// callEveryTask has the server call its latest task by this id, as one does that counts anew after a restart.
func callEveryTask(s *server, id string, edit func(task object)) {
	s.On("*", func(r *request) {
		if tasks := s.Submissions(); r.Params["taskId"] == id {
			r.Params["taskId"] = tasks[len(tasks)-1].ID
			r.Header.Set("Mcp-Name", r.TaskID())
		}
		result, err := r.Act()
		if result["taskId"] != nil {
			result["taskId"] = id
			edit(result)
		}
		r.Respond(result, err)
	})
}

func TestIDGivenToLaterWorkLeavesTheEarlierMissing(t *testing.T) {
	across(t, map[string]config{"modern": modern}, map[string]func(object){
		"with createdAt":    func(object) {},
		"without createdAt": func(task object) { delete(task, "createdAt") },
	}, func(t *testing.T, s *server, m machine, edit func(object)) {
		callEveryTask(s, "task-1", edit)
		m.run(words("call --as-task hold --key first")...).exits(0).record().has(`{"id":"task-1"}`)
		later := m.run(words("call work --key second")...).ends(0).id()
		m.run(words("call hold --key first")...).ends(exitNotFound)
		m.run("wait", "task-1").ends(exitNotFound)
		m.run("wait", later).ends(0).has(`{"key":"second"}`)
		m.run("list").exits(0).count(2)
		wantSubmissions(t, s, 2)
	})
}

func TestIDInARecordIsNotTakenForOtherWorkInTheJournal(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	callEveryTask(s, "task-1", func(object) {})
	m.run("call", "work").ends(0)
	other := newMachine(t).on(s.URL).run("call", "--as-task", "fail").exits(0).record()
	m.fed(other.line()).run("wait", "-").ends(exitFailed)
	m.run("wait", "task-1").ends(0)
}

func TestIDDeniedForAMomentIsStillFollowed(t *testing.T) {
	across(t, styles, map[string]string{"wait": "wait", "get": "get"}, func(_ *testing.T, s *server, m machine, command string) {
		id := m.submit("work")
		denial := mcptest.First(1, func(r *request) {
			if r.Tool() != "" {
				r.Respond(mcptest.JobError("not_found", "Job not found", 404), nil)
			} else {
				mcptest.Refuse(-32602, "Task not found")(r)
			}
		})
		onPolls(s, denial)
		m.run(command, id).exits(0).hides("forget")
	})
}

func TestIDThatStartsWithADash(t *testing.T) {
	each(t, map[string]string{"plain": "-Zq9", "like -s": "-sVq9", "like -H": "-H7", "two dashes": "--x1"}, func(t *testing.T, id string) {
		s, m := setup(t, modern)
		callEveryTask(s, id, func(object) {})
		m.submit("work")
		m.on("").run("wait", id, "--quiet").ends(0).has(`{"id":%q}`, id)
		m.run("wait", "-Zunknown").refuses("flag", `"--"`)
		m.on("").run("get", "-s"+s.URL, id).ends(0)
	})
}

func TestAttachIsAWayOutOfExit8(t *testing.T) {
	in(t, map[string]config{"modern": modern, "legacy": {Style: mcptest.Legacy, SharedTasks: true}, "jobs": jobs}, func(t *testing.T, s *server, m machine) {
		s.On("hold", mcptest.Script(mcptest.AfterActing(mcptest.Drop)))
		m.run(words("call hold --key k")...).says("mcptask attach ID --key k", "--retry-unknown").ends(exitUnknown)
		m.run(words("attach no-such-id --key k")...).exits(exitNotFound)
		m.run("attach", m.submit("work"), "--key", "k").refuses("another call")
		m.run(words("call hold --key k")...).ends(exitUnknown)

		found := s.Submissions()[0]
		m.run("attach", found.ID, "--key", "k").exits(0).record().has(`{"id":%q, "key":"k", "status":"working"}`, found.ID)
		m.run("attach", found.ID, "--key", "k").exits(0)
		m.run(words("attach another --key k")...).exits(exitUsage)
		found.Finish()
		m.run(words("call hold --key k")...).ends(0).has(`{"id":%q, "replayed":true}`, found.ID)
		m.run("get", found.ID).ends(0).has(`{"key":"k"}`)
		wantRequests(t, s, "hold", 1)
	})
}

func TestRetryUnknownSubmitsOnlyAfterExit8(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		s.On("work", mcptest.Script(mcptest.AfterActing(mcptest.Drop)))
		m.run(words("call work --key k")...).ends(exitUnknown)
		s.On("work", mcptest.Script(mcptest.Status(401, "")))
		m.run(words("call work --key k --retry-unknown")...).exits(exitAuth)
		m.run(words("call work --key k")...).ends(exitUnknown)
		m.run(words("call work --key k --retry-unknown")...).ends(0).has(`{"replayed":null}`)
		m.run(words("call work --key k --retry-unknown")...).ends(0).has(`{"replayed":true}`)
		wantSubmissions(t, s, 2)
		m.run(words("call work --retry-unknown")...).refuses("--key")
	})
}

func TestExit8SaysWhenTheToolCallsItselfHarmless(t *testing.T) {
	each(t, map[string]string{"readOnlyHint": "read-only", "idempotentHint": "idempotent"}, func(t *testing.T, word string) {
		s, m := setup(t, modern)
		hint := strings.TrimPrefix(t.Name(), "TestExit8SaysWhenTheToolCallsItselfHarmless/")
		s.On("tools/list", mcptest.Reply(object{"tools": []object{{"name": "echo", "annotations": object{hint: true}}}}))
		s.On("echo", mcptest.AfterActing(mcptest.Drop))
		for range 2 {
			m.run(words("call echo --key k")...).says("calls itself " + word).ends(exitUnknown)
		}
		only(t, s)
	})
}
