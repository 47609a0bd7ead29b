//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"mcptask/internal/mcptest"
)

// pollDeploy is the command line that waits for a deploy to be live.
func pollDeploy(more ...string) []string {
	return append([]string{"poll", "get_deploy", "id=7", "--until", `.data.state == "live"`, "--fail-if", `.data.state == "broken"`}, more...)
}

func deployIs(state string) handler { return mcptest.Reply(mcptest.Text(`{"state":"` + state + `"}`)) }

// addDeploy adds get_deploy, which gives each of the replies once, and from then on says "live".
func addDeploy(s *server, replies ...handler) {
	s.Add(tool{
		Name: "get_deploy", Plain: true, Result: mcptest.Text(`{"state":"live"}`),
		Schema: `{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`,
	})
	s.On("get_deploy", mcptest.Script(replies...))
}

func TestPollEndsWhenAConditionHolds(t *testing.T) {
	type ending struct {
		state string
		exit  int
	}
	across(t, styles, map[string]ending{"until": {"live", 0}, "fail-if": {"broken", exitFailed}}, func(t *testing.T, s *server, m machine, tt ending) {
		addDeploy(s, deployIs("queued"), deployIs("completed"), deployIs("failed"), deployIs(tt.state))
		m.run(pollDeploy()...).ends(tt.exit).has(`{"tool":"get_deploy", "data":{"state":%q}}`, tt.state)
		wantJSON(t, wantRequests(t, s, "get_deploy", 4)[3].Arguments(), `{"id":7}`)
		m.run("list").exits(0).prints("")
	})
}

func TestPollConditions(t *testing.T) {
	type conditions struct {
		until, failIf string
		exit, looks   int
	}
	each(t, map[string]conditions{
		"fail-if is tried first":    {"true", "true", exitFailed, 1},
		"any value but false, null": {".data.parts[1] | select(. == 1) | 0", "empty", 0, 2},
		"all values must hold":      {".data.parts[] == 1", "null", 0, 2},
		"one value fails":           {"false", ".data.parts[] == 0", exitFailed, 1},
	}, func(t *testing.T, tt conditions) {
		s, m := setup(t, modern)
		addDeploy(s, mcptest.Reply(mcptest.Text(`{"parts":[1,0]}`)), mcptest.Reply(mcptest.Text(`{"parts":[1,1]}`)))
		m.run("poll", "get_deploy", "id=7", "--until", tt.until, "--fail-if", tt.failIf).ends(tt.exit)
		wantRequests(t, s, "get_deploy", tt.looks)
	})
}

func TestPollRefusesMistakesBeforeSending(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("poll", "echo").refuses("--until")
	m.run("poll", "echo", "--until", ".a ==").refuses("--until")
	m.run("poll", "echo", "--until", ".ok", "--fail-if", "nosuch(1)").refuses("--fail-if")
	m.run("poll", "--until", ".ok").refuses("no tool")
	wantRequests(t, s, "*", 0)
}

func TestPollRefusesWhatItShouldNotRepeat(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	addDeploy(s)
	m.run("poll", "get_deploy", "id=seven", "--until", ".ok").refuses("id")
	m.run("poll", "get_deplo", "--until", ".ok").refuses("get_deploy")
	m.run("poll", "work", "--until", "false").exits(exitUsage).says("starts a job")
	only(t, s)

	s.On("tools/list", mcptest.Reply(mcptest.Parse(`{"tools":[{"name":"wipe","inputSchema":{},"annotations":{"destructiveHint":true}}]}`)))
	newMachine(t).on(s.URL).run("poll", "wipe", "--until", ".ok").refuses("destructive")
	wantRequests(t, s, "wipe", 0)
}

func TestPollRidesOutFailedLooks(t *testing.T) {
	across(t, eras, map[string]handler{
		"a lost reply":      mcptest.Drop,
		"a stall":           mcptest.Stall,
		"a 503":             mcptest.Status(503, ""),
		"a 504":             mcptest.Status(504, proxyPage),
		"a 429":             mcptest.Status(429, "", "Retry-After", "1"),
		"an internal error": mcptest.Refuse(mcptest.CodeInternal, "lookup redis: no such host"),
		"an error result":   mcptest.Reply(mcptest.ErrorText("upstream is down")),
		"another shape":     mcptest.Reply(mcptest.Text("starting")),
	}, func(_ *testing.T, s *server, m machine, fault handler) {
		addDeploy(s, fault, deployIs("building"), fault)
		m.run(pollDeploy("--request-timeout", "3s")...).ends(0).has(`{"data":{"state":"live"}}`)
	})
}

func TestPollNeverTakesAnOutageForTheCondition(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	addDeploy(s, mcptest.Status(502, ""), mcptest.Refuse(mcptest.CodeInternal, "no database"))
	m.run("poll", "get_deploy", "id=7", "--until", `.data.state != "building"`).ends(0).has(`{"data":{"state":"live"}}`)
}

func TestPollConditionsSeeErrorResults(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	gone := mcptest.Reply(mcptest.ErrorText("no such deploy"))
	addDeploy(s, deployIs("deleting"), gone, gone)
	m.run("poll", "get_deploy", "id=7", "--until", `.data == "no such deploy"`, "--fail-if", `.data.state == "stuck"`).ends(0)
	m.run("poll", "get_deploy", "id=7", "--until", ".ok", "--fail-if", ".result.isError").ends(exitFailed)
}

func TestPollGivesUpOnLooksThatKeepFailing(t *testing.T) {
	type trouble struct {
		reply handler
		exit  int
		says  string
	}
	each(t, map[string]trouble{
		"error results":    {mcptest.Reply(mcptest.ErrorText("upstream is down")), exitUnreachable, "upstream is down"},
		"lost replies":     {mcptest.Drop, exitUnreachable, "the look failed"},
		"a bad expression": {mcptest.Reply(mcptest.Text("starting")), exitUsage, "--fail-if fails"},
		"a refusal":        {mcptest.Refuse(mcptest.CodeInvalidParams, "no such id"), exitFailed, "no such id"},
		"a 401":            {mcptest.Status(401, ""), exitAuth, "auth login"},
	}, func(t *testing.T, tt trouble) {
		s, m := setup(t, modern)
		addDeploy(s)
		s.On("get_deploy", tt.reply)
		for _, r := range m.run(pollDeploy("--retry-for", "1s")...).exits(tt.exit).says(tt.says).hides("check on the server").records() {
			r.has(`{"ok":false}`)
		}
	})
}

func TestPollStopsWithTheLastAnswer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	addDeploy(s, deployIs("building"), mcptest.Stall, deployIs("building"), mcptest.Stall)
	m.run(pollDeploy("--timeout", roomy(5).String())...).ends(exitTimeout).has(`{"data":{"state":"building"}}`)
	m.start(pollDeploy()...).until("a look stalls", func() bool { return s.Count("get_deploy") == 4 }).
		signal(syscall.SIGTERM).wait().ends(exitSIGTERM).has(`{"data":{"state":"building"}}`)
}

func TestPollFollowsALookThatIsATask(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		s.Add(tool{Name: "get_deploy", Looks: 2, Ask: confirm, Result: mcptest.Text(`{"state":"building"}`)})
		p := m.start(pollDeploy("--answer", "approved=true")...).until("it looks again", func() bool { return len(s.Submissions()) > 1 })
		s.Add(tool{Name: "get_deploy", Looks: 2, Result: mcptest.Text(`{"state":"live"}`)})
		p.wait().ends(0).has(`{"kind":"task", "data":{"state":"live"}}`)
		m.run("list").exits(0).prints("")
	})
}

func TestPollLeavesTheHandleOfAnUnfinishedLook(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		id := m.run("poll", "ask", "--until", ".ok").ends(exitInput).id()
		m.run("wait", id, "--answer", "approved=true").ends(0)
		only(t, s)
	})
}

func TestPollEventsAreTheResultsThatDiffer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	addDeploy(s, deployIs("queued"), deployIs("queued"), deployIs("building"))
	m.run(pollDeploy("--events", "--jq", `"\(.data.state) \(.ok)"`)...).exits(0).prints("queued false\nbuilding false\nlive true\n")
}

func TestPollStartsAStdioServerAgainIfItDies(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		addDeploy(s, deployIs("queued"), deployIs("building"), mcptest.Drop)
		m.on(s.Stdio()).run(pollDeploy()...).ends(0)
		if n := len(s.Processes()); n != 2 {
			t.Errorf("the server was started %d times, want 2", n)
		}
	})
}
