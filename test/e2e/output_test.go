//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

func TestRecordFields(t *testing.T) {
	each(t, eras, func(t *testing.T, c config) {
		s, m := setup(t, c)
		common := fmt.Sprintf(`{"kind":"task", "era":%q, "server":%q, "tool":"work", "key":"k",
			"createdAt":"*", "lastUpdatedAt":"*", "ttlMs":3600000, "pollIntervalMs":50}`, c.Style, s.URL)
		handle := m.run(words("call --as-task work --key k")...).exits(0).record().has(common).
			has(`{"id":%q, "status":"working", "statusMessage":"the task is working", "ok":false}`, only(t, s).ID)
		end := m.run("wait", handle.id()).ends(0).has(common).has(`{"result":{"content":[{"type":"text", "text":"done"}]}}`)
		for _, r := range []record{handle, end} {
			for name, value := range r.fields {
				if value == nil || value == "" {
					r.from.fatalf("want %s left out", name)
				}
			}
		}
	})
}

func TestRecordData(t *testing.T) {
	structured := mcptest.Text(`{"from":"text"}`)
	structured["structuredContent"] = object{"n": json.Number("12345678901234567890.10")}
	type result struct {
		result object
		data   string
	}
	each(t, map[string]result{
		"structured content": {structured, `{"n":12345678901234567890.10}`},
		"an object in text":  {mcptest.Text(`{"n": 9007199254740993}`), `{"n":9007199254740993}`},
		"an array in text":   {mcptest.Text(` [1, 2]`), `[1,2]`},
		"a number in text":   {mcptest.Text(`007`), `"007"`},
		"plain text":         {mcptest.Text("a <b> & {c"), `"a <b> & {c"`},
	}, func(t *testing.T, tt result) {
		s, m := setup(t, modern)
		s.Add(tool{Name: "t", Result: tt.result})
		m.run("call", "t").ends(0).has(`{"data":%s, "result":%s}`, tt.data, mcptest.Encode(tt.result))
	})
}

func TestJQ(t *testing.T) {
	each(t, map[string][2]string{
		"a raw string":   {".status", "completed\n"},
		"every digit":    {".data.arguments.n", "9007199254740993\n"},
		"an object":      {"{ok}", `{"ok":true}` + "\n"},
		"several values": {".ok, .kind", "true\ntask\n"},
		"nothing":        {"empty", ""},
	}, func(t *testing.T, tt [2]string) {
		_, m := setup(t, modern)
		m.run("call", "work", "n:=9007199254740993", "--jq", tt[0]).exits(0).prints(tt[1])
	})
}

func TestJQNeverHidesAFailureOrAHandle(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("call", "fail", "--jq", ".status").exits(exitFailed).prints("failed\n").says(only(t, s).ID, `"ok":false`, "the work blew up")
	m.run("call", "work", "--jq", ".status | tonumber").exits(exitOutput).says(s.Submissions()[1].ID, `"kind":"output"`)
	m.run("call", "fail", "--jq", ".status | tonumber").exits(exitFailed)
}

func TestEventsPrintsEachChangeOfStatusAtOnce(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		s.Add(tool{Name: "ask", Ask: confirm, Hold: true})
		p := m.start(words("call ask --events --answer approved=true --jq .status")...)
		p.until("the changes so far are printed", func() bool { return p.stdout.String() == "working\ninput_required\nworking\n" })
		only(t, s).Finish()
		p.wait().exits(0).prints("working\ninput_required\nworking\ncompleted\n")
	})
}

func TestTraceShowsTheTrueFrames(t *testing.T) {
	across(t, eras, map[string]bool{"HTTP": false, "stdio": true}, func(t *testing.T, s *server, m machine, stdio bool) {
		if stdio {
			m = m.on(s.Stdio())
		}
		var reply atomic.Value
		s.On("work", mcptest.Edit(func(result object) {
			result["vendor"] = json.Number("1.50")
			reply.Store(mcptest.Encode(result))
		}))
		m.run("call", "work", "--trace", "trace.jsonl").ends(0)
		trace := m.read("trace.jsonl")
		for line := range strings.Lines(trace) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
		frames := []string{reply.Load().(string), strings.TrimSpace(string(s.Requests("work")[0].Body))}
		if stdio {
			frames[1] = `"method":"tools/call"` // a keeper may give the request another id
		}
		for _, frame := range frames {
			if !strings.Contains(trace, frame) {
				t.Errorf("the trace lacks %s:\n%s", frame, trace)
			}
		}
	})
}

func TestQuiet(t *testing.T) {
	in(t, styles, func(_ *testing.T, _ *server, m machine) {
		if o := m.run("call", "work", "-q").exits(0); o.stderr != "" {
			o.fatalf("want nothing on standard error")
		}
	})
}

func TestLogLevelShowsALegacyServersLog(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("echo", func(r *request) {
		r.Send(mcptest.Notification("notifications/message", object{"level": "warning", "data": "disk \x1b[2Jnearly full"}))
		r.Serve()
	})
	m.run("call", "echo").hides("nearly full").ends(0)
	m.run("call", "echo", "--log-level", "info").says("nearly full").hides("\x1b").ends(0)
	wantJSON(t, wantRequests(t, s, "logging/setLevel", 1)[0].Params, `{"level":"info"}`)
}
