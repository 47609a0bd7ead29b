//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcptask/internal/mcptest"
)

func TestBatchPrintsARecordForEachLine(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	other := mcptest.Start(t, jobs)
	config := m.write("mcp.json", fmt.Sprintf(`{"mcpServers":{"other":{"url":%q}}}`, other.URL))
	rows := m.write("rows.jsonl", `{"tool":"echo", "arguments":{"n":9007199254740993}}

{"tool":"work", "key":"mine"}
{"tool":"fail"}
{"tool":"work", "server":"other"}
`)
	o := m.with("MCPTASK_TOKEN", secret).run("batch", rows, "--config", config).exits(exitFailed)
	o.count(4)
	o.find(`{"line":1, "ok":true, "data":{"arguments":{"n":9007199254740993}}}`)
	o.find(`{"line":3, "ok":true, "key":"mine"}`)
	o.find(`{"line":4, "status":"failed"}`)
	o.find(`{"line":5, "ok":true, "kind":"job"}`)
	wantSubmissions(t, s, 3)
	wantHeader(t, other, "Authorization", "")
}

func TestBatchBadRowIsNamedBeforeAnythingIsSent(t *testing.T) {
	each(t, map[string]string{
		"not JSON":                `{"tool":`,
		"not an object":           `[1]`,
		"no tool":                 `{"arguments":{}}`,
		"an unknown tool":         `{"tool":"worrk"}`,
		"a misspelt field":        `{"tool":"work", "argumnets":{}}`,
		"against the schema":      `{"tool":"typed", "arguments":{"count":-1}}`,
		"an unknown server":       `{"tool":"work", "server":"nowhere"}`,
		"a command as the server": `{"tool":"work", "server":"stdio:true"}`,
		"an empty key":            `{"tool":"work", "key":""}`,
		"a key for other work":    `{"tool":"work", "key":"first"}`,
	}, func(t *testing.T, row string) {
		s, m := setup(t, modern)
		s.Add(typed)
		o := m.fed(`{"tool":"echo", "key":"first"}`+strings.Repeat("\n"+`{"tool":"echo"}`, 15)+"\n"+row+"\n").run("batch", "-")
		o.refuses()
		if !regexp.MustCompile(`(line |:)17\b`).MatchString(o.stderr) {
			o.fatalf("want line 17 named")
		}
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestBatchRunAgainSubmitsOnlyWhatIsNew(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		const a, b, c = `{"n":"a"}` + "\n", `{"n":"b"}` + "\n", `{"n":"c"}` + "\n"
		args := words("batch - --tool paid --key k")
		m.fed(a + b + a).run(args...).exits(0).count(3)
		wantSubmissions(t, s, 3)

		o := m.fed(c + a + a + a + b).run(args...).exits(0)
		for i, replayed := range []string{"null", "true", "true", "null", "true"} {
			o.find(`{"line":%d, "replayed":%s}`, i+1, replayed)
		}
		wantSubmissions(t, s, 5)
	})
}

func TestBatchConcurrencyBoundsUnfinishedWork(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("work", func(r *request) {
		result, err := r.Act()
		if open := slices.DeleteFunc(s.Submissions(), func(task *mcptest.Task) bool { return task.Status() != "working" }); len(open) > 3 {
			t.Errorf("%d jobs at once", len(open))
		}
		r.Respond(result, err)
	})
	m.fed(strings.Repeat("{}\n", 12)).run(words("batch - --tool work --jobs --concurrency 3")...).exits(0).count(12)
}

func TestBatchOnStdio(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		m.fed(strings.Repeat("{}\n", 20)).run(words("batch - --tool work")...).exits(0).count(20)
		wantSubmissions(t, s, 20)
		wantNoProcess(t, s)
	})
}

func TestBatchUnknownOutcomeIsGraverThanAFailure(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", mcptest.AfterActing(mcptest.Drop))
	m.fed(`{"tool":"echo"}`+"\n"+`{"tool":"fail"}`).run("batch", "-").exits(exitUnknown).count(2)
}

func TestBatchKilledSeveralTimes(t *testing.T) {
	each(t, map[string]bool{"with an idempotency key": true, "without one": false}, func(t *testing.T, idempotent bool) {
		const rows = 1000
		s, m := setup(t, modern)
		m.timeout = 3 * patience
		s.Add(tool{Name: "t", Idempotent: idempotent})
		var input strings.Builder
		for i := range rows {
			fmt.Fprintf(&input, "{\"run\":\"%d\"}\n", i)
		}
		args := []string{"batch", m.write("rows.jsonl", input.String()), "--tool", "t", "--key", "k"}

		for _, calls := range []int{1, 130, 380, 610, 870} {
			m.start(args...).until("enough is sent", func() bool { return s.Count("t") >= calls }).signal(syscall.SIGKILL).wait()
		}
		o := m.run(args...).exits(0, exitUnknown)
		if idempotent {
			o.exits(0)
			wantSubmissions(t, s, rows)
		}
		for _, r := range o.count(rows) {
			line, _ := r.fields["line"].(json.Number).Int64()
			n := submissionsOf(s, fmt.Sprint(line-1))
			if n > 1 || n == 0 && r.fields["status"] != "unknown" {
				t.Errorf("%d submissions for %s", n, r.line())
			}
		}
		t.Logf("%d submissions; %d rows are of unknown outcome", len(s.Submissions()), strings.Count(o.stdout, `"status":"unknown"`))
	})
}
