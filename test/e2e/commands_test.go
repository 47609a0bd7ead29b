//go:build unix

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

func TestGet(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		s.Add(tool{Name: "bad", Hold: true, Error: &mcptest.Error{Code: 1, Message: "broken"}})
		good, bad := m.submit("hold"), m.submit("bad")
		m = m.on("")
		m.run("get", good).exits(0).record().has(`{"status":"working", "ok":false, "result":null, "error":null}`)
		m.run("get", good, "--exit-status").exits(exitTimeout)
		for _, task := range wantSubmissions(t, s, 2) {
			task.Finish()
		}
		m.run("get", good, "--exit-status").ends(0).has(`{"result":"*"}`)
		m.run("get", bad).exits(0).record().has(`{"status":"failed", "ok":false}`)
		m.run("get", bad, "--exit-status").ends(exitFailed)
	})
}

func TestWaitOnAnotherMachineFromTheRecordAlone(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		handle := m.run("call", "--as-task", "work", "--key", "k").exits(0).record()
		newMachine(t).fed(handle.line()).run("wait", "-").ends(0).has(`{"id":%q, "tool":"work", "key":"k"}`, only(t, s).ID)
	})
}

func TestWaitReadsRecordsAndBareIDs(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	indented, err := json.MarshalIndent(m.run("call", "--as-task", "work").exits(0).record().fields, "", "  ")
	must(t, err)
	input := m.submit("work") + "\r\n\n" + string(indented) + "\n" + m.submit("work")
	newMachine(t).on(s.URL).fed(input).run("wait", "-").exits(0).count(3)
}

func TestWaitPassesAFinishedRecordThrough(t *testing.T) {
	type ending struct {
		tool string
		code int
	}
	each(t, map[string]ending{"a task": {"work", 0}, "a plain call": {"echo", 0}, "a failure": {"fail", exitFailed}}, func(t *testing.T, tt ending) {
		s, m := setup(t, modern)
		first := m.run("call", tt.tool).ends(tt.code)
		s.On("*", func(*request) { t.Error("the server was asked") })
		if again := newMachine(t).fed(first.line()).run("wait", "-").ends(tt.code); again.line() != first.line() {
			again.from.fatalf("want %s", first.line())
		}
	})
}

func TestIDOnTwoServersNeedsOneNamed(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	other := mcptest.Start(t, modern)
	for _, s := range []*server{s, other} {
		s.On("*", mcptest.Edit(func(result object) { result["taskId"] = "1" }))
		m.submit("hold", "-s", s.URL)
	}
	m.on("").run("wait", "1").refuses("server")
	other.On("tasks/get", mcptest.Reply(object{"resultType": "complete", "taskId": "1", "status": "cancelled"}))
	m.run("wait", "1", "-s", other.URL).ends(exitCancelled)
}

func TestListRemoteReadsEveryPage(t *testing.T) {
	type listing struct {
		config  config
		command string
	}
	each(t, map[string]listing{
		"legacy":    {config{Style: mcptest.Legacy, SharedTasks: true}, "list --remote"},
		"jobs":      {jobs, "list --remote"},
		"jobs list": {jobs, "jobs list"},
	}, func(t *testing.T, tt listing) {
		s, m := setup(t, tt.config)
		heldTasks(m, 5)
		o := newMachine(t).on(s.URL).run(words(tt.command)...).exits(0)
		o.count(5)
		for _, task := range s.Submissions() {
			o.find(`{"id":%q, "status":"working"}`, task.ID)
		}
	})
}

func TestListRemoteOnAModernServer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("list", "--remote").exits(exitFailed, exitUsage).says("list")
	wantRequests(t, s, "tasks/list", 0)
}

func TestTools(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.Add(tool{Name: "must", TaskSupport: "required"})
	o := m.run("tools").exits(0)
	o.find(`{"name":"echo", "taskMode":"forbidden"}`)
	o.find(`{"name":"work", "taskMode":"optional", "inputSchema":{"type":"object"}, "execution":{"taskSupport":"optional"}}`)
	m.run("tools", "must").exits(0).record().has(`{"name":"must", "taskMode":"required"}`)
	m.run("tools", "worrk").refuses("worrk")
	m.run("tools", "work", "-s", mcptest.Start(t, modern).URL).exits(0).record().has(`{"taskMode":"server-directed"}`)
}

func TestInfo(t *testing.T) {
	want := map[mcptest.Style]string{
		mcptest.Modern: `{"era":"modern", "protocolVersion":"2026-07-28", "style":"tasks"}`,
		mcptest.Legacy: `{"era":"legacy", "protocolVersion":"2025-11-25", "style":"tasks"}`,
		mcptest.Jobs:   `{"era":"legacy", "protocolVersion":"2025-11-25", "style":"jobs"}`,
	}
	each(t, styles, func(t *testing.T, c config) {
		_, m := setup(t, c)
		m.run("info").exits(0).record().has(want[c.Style]).has(`{"serverInfo":{"name":"mcptest"}, "capabilities":{"tools":{}}}`)
	})
}

func TestInfoWithNeitherTasksNorJobs(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("server/discover", mcptest.Reply(mcptest.Discovery(false)))
	m.run("info").exits(0).record().has(`{"era":"modern", "style":"none"}`)
}

func TestRequest(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		s.On("resources/read", func(r *request) {
			if _, err := r.Act(); err.Code == mcptest.CodeNoMethod { // it passed every check of its era
				r.Respond(object{"contents": []any{object{"uri": r.Params["uri"]}}, "n": json.Number("9007199254740993")}, nil)
			}
		})
		m.run("request", "resources/read", `{"uri":"notes://ü"}`).exits(0).record().has(`{"contents":[{"uri":"notes://ü"}], "n":9007199254740993}`)
		m.run("request", "prompts/list").exits(exitFailed).says("Method not found")
		m.run("request", "resources/read", `{"uri":`).refuses()
	})
}

func TestRepeatedCommandIsOneRequestWhereHintsAllow(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Modern, CacheTTL: time.Hour})
	id := m.submit("hold")
	for _, args := range [][]string{words("call echo"), words("call --as-task hold"), {"get", id}} {
		before := s.Count("*")
		o := m.run(args...).exits(0)
		if n := s.Count("*") - before; n != 1 {
			o.fatalf("%d requests, want one", n)
		}
	}
}

func TestToolListWithoutAHintIsNotKept(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("call", "echo").ends(0)
	m.run("call", "echo").ends(0)
	wantRequests(t, s, "tools/list", 2)
}

func TestCompletionScripts(t *testing.T) {
	each(t, map[string]string{"bash": "bash", "zsh": "zsh", "fish": "fish", "powershell": "powershell"}, func(t *testing.T, shell string) {
		if o := newMachine(t).run("completion", shell).exits(0); !strings.Contains(o.stdout, "mcptask") {
			o.fatalf("want a script")
		}
	})
}
