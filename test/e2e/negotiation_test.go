//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// speaksOnly makes a server refuse initialize in any version but the given ones.
func speaksOnly(s *server, versions ...string) {
	s.On("initialize", func(r *request) {
		if asked := r.Params["protocolVersion"]; asked != versions[len(versions)-1] {
			r.Respond(nil, &mcptest.Error{Code: mcptest.CodeInvalidParams, Message: "no", Data: object{"supported": versions, "requested": asked}})
			return
		}
		mcptest.Edit(func(result object) { result["protocolVersion"] = r.Params["protocolVersion"] })(r)
	})
	s.On("*", func(r *request) {
		if r.Header != nil && r.Header.Get("Mcp-Protocol-Version") == versions[len(versions)-1] {
			r.Header.Set("Mcp-Protocol-Version", mcptest.LegacyVersion) // the only one that mcptest accepts
		}
		r.Serve()
	})
}

func TestNegotiationTriesAnOlderVersion(t *testing.T) {
	each(t, map[string][]string{
		"2025-06-18": {"2025-06-18"},
		"2025-03-26": {"2024-11-05", "2099-01-01", "2025-03-26"},
		"2024-11-05": {"2024-11-05"},
	}, func(t *testing.T, versions []string) {
		s, m := setup(t, legacy)
		speaksOnly(s, versions...)
		for _, server := range []string{s.URL, s.Stdio()} {
			m.on(server).run("info").exits(0).record().has(`{"protocolVersion":%q}`, versions[len(versions)-1])
			m.on(server).run("call", "echo").ends(0)
		}
	})
}

func TestNegotiationRefusesAnUnknownVersion(t *testing.T) {
	each(t, map[string]func(*server){
		"in a refusal": func(s *server) { speaksOnly(s, "2023-01-01") },
		"in a result": func(s *server) {
			s.On("initialize", mcptest.Edit(func(result object) { result["protocolVersion"] = "2023-01-01" }))
			s.On("*", func(r *request) {
				if r.Method != "server/discover" {
					r.Header.Set("Mcp-Protocol-Version", mcptest.LegacyVersion)
				}
				r.Serve()
			})
		},
	}, func(t *testing.T, offer func(*server)) {
		s, m := setup(t, legacy)
		offer(s)
		m.run("call", "echo").exits(exitUnreachable).says("2023-01-01")
		wantSubmissions(t, s, 0)
	})
}

func TestNegotiationAnswerToInitializeCounts(t *testing.T) {
	type answers struct{ probe, initialize, exit int }
	each(t, map[string]answers{
		"403, then a result": {403, 0, 0},
		"403, then 403":      {403, 403, exitAuth},
		"403, then 401":      {403, 401, exitAuth},
		"500, then 401":      {500, 401, exitAuth},
		"502, then 403":      {502, 403, exitAuth},
		"415, then a result": {415, 0, 0},
	}, func(t *testing.T, tt answers) {
		for _, token := range []string{"", secret} {
			s, m := setup(t, legacy)
			s.On("server/discover", mcptest.Status(tt.probe, ""))
			if tt.initialize != 0 {
				s.On("initialize", mcptest.Status(tt.initialize, ""))
			}
			m.with("MCPTASK_TOKEN", token).run("call", "work").exits(tt.exit)
			wantRequests(t, s, "initialize", 1)
		}
	})
}

func TestNegotiationModernServerThatForbidsUs(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("server/discover", mcptest.Status(403, ""))
	s.On("initialize", refuseWith(404, mcptest.CodeNoMethod, "Method not found"))
	m.run("call", "work").exits(exitAuth)
}

func TestNegotiationSlowStart(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		// Longer than the probe and the request timeout together.
		slow := m.write("slow", fmt.Sprintf("#!/bin/sh\nsleep %.0f\nexec \"$@\"\n", 7+roomy(2).Seconds()))
		m.run("call", "echo", "--request-timeout", roomy(2).String(), "-s", strings.Replace(s.Stdio(), "stdio:", "stdio:"+slow+" ", 1)).ends(0)
	})
}

func TestNegotiationTimeoutsNameTheirFlag(t *testing.T) {
	type stall struct {
		stdio          bool
		op, line, flag string
		exit           int
	}
	each(t, map[string]stall{
		"a start":   {true, "*", "tools --request-timeout 200ms", "--request-timeout", exitUnreachable},
		"a wait":    {false, "tasks/get", "wait --key k --timeout 2s", "--timeout", exitTimeout},
		"an outage": {false, "tasks/get", "wait --key k --request-timeout 2s --retry-for 1s", "--retry-for", exitUnreachable},
		"a list":    {false, "tools/list", "tools --request-timeout 1s --retry-for 1s", "--request-timeout", exitUnreachable},
	}, func(t *testing.T, tt stall) {
		s, m := setup(t, modern)
		m.submit("hold", "--key", "k") // A limit that passes during the call would end it in another way.
		s.On(tt.op, mcptest.Stall)
		if tt.stdio {
			m = m.on(s.Stdio())
		}
		m.run(words(tt.line)...).exits(tt.exit).says(tt.flag)
	})
}

func TestNegotiationEmptyCursorIsFollowedOnce(t *testing.T) {
	type secondPage struct {
		serve func(r *request, list object)
		tools int
	}
	all := len(mcptest.StandardTools())
	across(t, eras, map[string]secondPage{
		"it has the rest": {func(r *request, list object) { r.Respond(list, nil) }, all},
		"it repeats the cursor": {func(r *request, list object) {
			list["nextCursor"] = ""
			r.Respond(list, nil)
		}, all},
		"it is refused": {func(r *request, _ object) { mcptest.Refuse(mcptest.CodeInvalidParams, "bad cursor")(r) }, 1},
	}, func(t *testing.T, s *server, m machine, tt secondPage) {
		s.On("tools/list", func(r *request) {
			list, _ := r.Act()
			if r.Params["cursor"] == "" {
				tt.serve(r, list)
				return
			}
			list["tools"], list["nextCursor"] = list["tools"].([]any)[:1], ""
			r.Respond(list, nil)
		})
		m.run("tools").exits(0).count(tt.tools)
		wantRequests(t, s, "tools/list", 2)
	})
}

func TestNegotiationRawCallMirrorsHeaders(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(regional)
	m.run("request", "tools/call", `{"name":"query","arguments":{"region":"eu"}}`).exits(0)
	if got := wantRequests(t, s, "query", 1)[0].Header.Get("Mcp-Param-Region"); got != "eu" {
		t.Errorf("Mcp-Param-Region is %q", got)
	}
}

func TestNegotiationInfoShowsInstructions(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		instruct := mcptest.Edit(func(result object) { result["instructions"] = "Call echo first." })
		s.On("server/discover", instruct)
		s.On("initialize", instruct)
		m.run("info").exits(0).record().has(`{"instructions":"Call echo first."}`)
	})
}

func TestResultThatBreaksItsOutputSchemaIsAWarning(t *testing.T) {
	type result struct{ json, warning string }
	across(t, map[string]config{"modern": {Style: mcptest.Modern, CacheTTL: time.Hour}, "legacy": legacy}, map[string]result{
		"it fits":      {`{"content":[],"structuredContent":{"count":1}}`, ""},
		"a wrong type": {`{"content":[],"structuredContent":{"count":"one"}}`, "count"},
		"only text":    {`{"content":[{"type":"text","text":"1"}]}`, "no structuredContent"},
	}, func(_ *testing.T, s *server, m machine, tt result) {
		s.Add(tool{Name: "plain", Plain: true, Result: mcptest.Parse(tt.json)}, tool{Name: "task", Looks: 1, Result: mcptest.Parse(tt.json)})
		s.On("tools/list", mcptest.Edit(func(list object) {
			for _, tool := range list["tools"].([]any) {
				tool.(object)["outputSchema"] = mcptest.Parse(`{"type":"object","properties":{"count":{"type":"integer"}},"required":["count"]}`)
			}
		}))
		for _, o := range []*outcome{m.run("call", "plain"), m.run("wait", m.submit("task"))} {
			o.ends(0)
			if tt.warning == "" {
				o.hides("outputSchema")
			} else {
				o.says("outputSchema", tt.warning)
			}
		}
	})
}

func TestNoTaskMakesAPlainCall(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.Add(tool{Name: "needs_task", TaskSupport: "required"})
	m.run("call", "needs_task", "--no-task").refuses("--no-task")
	m.run("call", "work", "--no-task").ends(0).has(`{"kind":"call"}`)
	m.fed("{}\n").run("batch", "-", "--tool", "work", "--no-task").ends(0).has(`{"kind":"call"}`)
	for _, r := range wantRequests(t, s, "tools/call", 2) {
		wantJSON(t, r.Params, `{"task":null}`)
	}
}

func TestNegotiationModernServerWithoutTasksGetsNoInitialize(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("server/discover", mcptest.Reply(mcptest.Discovery(false)))
	m.run("call", "echo").ends(0)
	wantRequests(t, s, "initialize", 0)
}
