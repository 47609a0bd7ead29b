//go:build unix

package e2e

import (
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

func TestProfileToStartFromListsTheCandidates(t *testing.T) {
	each(t, map[string][]string{"two alike": {"image_status", "video_status"}, "none likely": {"oven", "peek"}}, func(t *testing.T, pollers []string) {
		s, m := setup(t, legacy)
		addTool(s, "bake", "", `{"id":"b1"}`)
		for _, name := range pollers {
			addTool(s, name, "id*", `{"status":"done"}`)
		}
		draft := m.run("jobs", "profile", "bake").exits(0).says("mcptask poll").stdout
		for _, name := range pollers {
			if !strings.Contains(draft, `// "status": {"tool": "`+name+`", "arguments": "{id: $id}"},`) {
				t.Errorf("%s is no candidate in\n%s", name, draft)
			}
		}
		m.run("jobs", "run", "bake", "--profile", m.write("draft.json", draft)).refuses("status.tool")
		edited := m.write("edited.json", strings.Replace(draft, `"tool": ""`, `"tool": "`+pollers[1]+`"`, 1))
		m.run("jobs", "run", "bake", "--profile", edited).ends(0)
		m.run("jobs", "profile", "bake", "--jq", ".create[0]").exits(0).prints("bake\n")
		m.run("jobs", "profile", "bakes").refuses("bakes")
		wantRequests(t, s, "bake", 1)
	})
}

func TestBadProfileIsRefusedBeforeSubmitting(t *testing.T) {
	each(t, map[string][2]string{
		"state":            {`".json.status"`, `".json["`},
		"id":               {`".json.job_id"`, `".text | capture(\"(\")"`},
		"error":            {`"working"`, `"error":"nothing(1)", "working"`},
		"status.arguments": {`{job_id: $id}`, `{id: $id}`},
		"cancel.tool":      {`"scrap"`, `"scrape"`},
		"kinds[0].when":    {`"working"`, `"kinds":[{"name":"a", "when":7}], "working"`},
	}, func(t *testing.T, edit [2]string) {
		s, m := jobServer(t, "{}")
		addTool(s, "scrap", "job_id*", "ok")
		profile := m.write("bad.json", strings.Replace(goldenProfile, edit[0], edit[1], 1))
		field := t.Name()[strings.Index(t.Name(), "/")+1:]
		m.run("jobs", "run", "submit_job", "--profile", profile).refuses(field + ":")
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestProfileSaysWhatAnErrorMeans(t *testing.T) {
	each(t, map[string]int{"refused": exitFailed, "busy": 0, "unknown": exitUnknown, "auth": exitAuth}, func(t *testing.T, want int) {
		cause := t.Name()[strings.Index(t.Name(), "/")+1:]
		for _, answer := range []handler{mcptest.Reply(mcptest.ErrorText("E " + cause)), mcptest.Reply(mcptest.Text("E " + cause)), mcptest.Refuse(mcptest.CodeInternal, "E "+cause)} {
			s, m := jobServer(t, `{"status":"golden"}`)
			addTool(s, "scrap", "job_id*", "ok")
			s.On("submit_job", mcptest.Script(answer, mcptest.Reply(mcptest.Text(`{"job_id":"j-42"}`))))
			profile := strings.Replace(goldenProfile, `"working"`, `"error":".text | capture(\"^E (?<cause>.*)\").cause", "working"`, 1)
			m.run("jobs", "run", "submit_job", "--profile", m.write("oven.json", profile)).exits(want)
			if sent := s.Count("submit_job"); (sent == 2) != (cause == "busy") {
				t.Errorf("sent %d times", sent)
			}
		}
	})
}

func TestProfileIsCheckedOnATrace(t *testing.T) {
	t.Parallel()
	s, m := jobServer(t, `{"status":"warm"}`, `{"status":"golden"}`)
	addTool(s, "scrap", "job_id*", "ok")
	profile := m.write("oven.json", goldenProfile)
	m.run("jobs", "run", "submit_job", "--profile", profile, "--trace", "trace.jsonl", "--interval", "50ms").ends(0)
	sent := s.Count("*")

	var withoutTools strings.Builder
	for line := range strings.Lines(m.read("trace.jsonl")) {
		if !strings.Contains(line, `"inputSchema"`) {
			withoutTools.WriteString("mcptask: some other line\r\n" + line)
		}
	}
	for _, trace := range []string{"trace.jsonl", m.write("cached.jsonl", "\ufeff"+withoutTools.String())} {
		findings := m.run("jobs", "profile", "--check", trace, "--profile", profile).exits(0).count(3)
		findings[0].has(`{"tool":"submit_job", "step":"create", "gave":{"id":"j-42"}}`)
		findings[1].has(`{"step":"status", "id":"j-42", "gave":{"state":"warm", "status.arguments":{"job_id":"j-42"}}, "status":"working"}`)
		findings[2].has(`{"gave":{"state":"golden"}, "status":"completed"}`)
		m.run("jobs", "profile", "--check", trace).exits(0).count(3)[2].has(`{"inferredState":".json.status", "status":"unknown"}`)
	}

	wrong := m.write("wrong.json", strings.NewReplacer(".json.job_id", ".json.id", ".json.status", ".json.status.word").Replace(goldenProfile))
	findings := m.run("jobs", "profile", "--check", "trace.jsonl", "--profile", wrong).exits(0).says("warning").count(3)
	findings[0].mentions("no id", "problem")
	findings[1].has(`{"id":"j-42", "errors":{"state":"*"}}`)

	m.run("jobs", "profile", "--check", profile).refuses("--trace")
	m.run("jobs", "profile", "--check", "missing.jsonl").refuses("missing.jsonl")
	if s.Count("*") != sent {
		t.Error("a check sent something")
	}
}
