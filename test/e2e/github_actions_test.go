//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"mcptask/internal/mcptest"
)

// These tests script the replies of github/github-mcp-server, which has no package to install.

const (
	githubRerun    = "actions_run_trigger method=rerun_workflow_run owner=acme repo=shop run_id=30433642"
	githubDispatch = "actions_run_trigger method=run_workflow owner=acme repo=shop"
)

// githubServer answers each read of the run with the next of the replies.
func githubServer(t *testing.T, reads ...handler) (*server, machine) {
	s, m := setup(t, modern)
	const schema = `{"type":"object","properties":{"method":{"type":"string"},"owner":{"type":"string"},"repo":{"type":"string"},%s}}`
	s.Add(
		tool{Name: "actions_get", Plain: true, Schema: fmt.Sprintf(schema, `"resource_id":{"type":"string"}`)},
		tool{Name: "actions_run_trigger", Plain: true, Schema: fmt.Sprintf(schema, `"run_id":{"type":"number"}`),
			Result: mcptest.Text(`{"message":"Workflow run has been queued for re-run","run_id":30433642,"status":"201 Created","status_code":201}`)},
	)
	s.On("actions_get", mcptest.Script(reads...))
	return s, m
}

func githubAttempt(attempt int, conclusion string) handler {
	run := object{"id": 30433642, "run_attempt": attempt, "status": "in_progress"}
	if conclusion != "" {
		run["status"], run["conclusion"] = "completed", conclusion
	}
	return mcptest.Reply(mcptest.Text(mcptest.Encode(run)))
}

func TestGitHubRerunEndsWithItsOwnAttempt(t *testing.T) {
	type rerun struct {
		earlier string
		last    handler
		exit    int
	}
	each(t, map[string]rerun{
		"succeeds":                  {"failure", githubAttempt(2, "success"), 0},
		"fails":                     {"success", githubAttempt(2, "timed_out"), exitFailed},
		"is skipped":                {"failure", githubAttempt(2, "skipped"), exitUnknown},
		"hidden by a later attempt": {"failure", githubAttempt(3, "success"), exitUnknown},
	}, func(t *testing.T, tt rerun) {
		s, m := githubServer(t, githubAttempt(1, tt.earlier), githubAttempt(1, tt.earlier), githubAttempt(2, ""), tt.last)
		m.run(words("jobs run " + githubRerun)...).ends(tt.exit).has(`{"id":"30433642"}`)
		wantJSON(t, wantRequests(t, s, "actions_get", 4)[3].Arguments(), `{"method":"get_workflow_run", "repo":"shop", "resource_id":"30433642"}`)
		wantRequests(t, s, "actions_run_trigger", 1)
	})
}

func TestGitHubRerunIsCancelledByTheToolThatMadeIt(t *testing.T) {
	t.Parallel()
	running := githubAttempt(2, "")
	s, m := githubServer(t, githubAttempt(1, "failure"), running, running, running)
	m.run("cancel", m.submit(words(githubRerun)...)).exits(0)
	wantJSON(t, wantRequests(t, s, "actions_run_trigger", 2)[1].Arguments(), `{"method":"cancel_workflow_run", "run_id":30433642}`)
}

func TestGitHubDispatchIsNotGuessed(t *testing.T) {
	t.Parallel()
	s, m := githubServer(t)
	s.On("actions_run_trigger", mcptest.Reply(mcptest.Text(`{"message":"Workflow run has been queued","status":"204 No Content","status_code":204}`)))
	m.run(words("jobs run " + githubDispatch)...).says("which run").ends(exitUnknown)
	m.run(words("call " + githubDispatch)...).ends(0)
	wantRequests(t, s, "tools/call", 2)
}
