//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// skipIfShort keeps the largest inputs from the race detector, which takes minutes over them.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("moves many megabytes")
	}
}

// streamText answers a call with a text of the given size, without holding it in memory.
func streamText(mebibytes int) handler {
	return func(r *request) {
		r.Stream(fmt.Sprintf(`data: {"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"`, r.ID))
		chunk := strings.Repeat("x", 1<<20)
		for range mebibytes {
			r.Stream(chunk)
		}
		r.Stream("\"}]}}\n\n")
	}
}

func TestLimitMessageSize(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s, m := setup(t, modern)
	m.timeout = 5 * patience
	s.On("echo", mcptest.Script(streamText(64), streamText(129)))
	m.run("call", "echo", "--jq", ".data | length").exits(0).prints(fmt.Sprintln(64 << 20))
	m.run("call", "echo").says("128 MiB").ends(exitUnknown)
	wantRequests(t, s, "echo", 2)
}

func TestLimitLongLineOnStdio(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s, m := setup(t, modern)
	m.timeout = 5 * patience
	s.Add(tool{Name: "big", Plain: true, Result: mcptest.Text(strings.Repeat("x", 17<<20))})
	m.run("call", "big", "-s", s.Stdio(), "--jq", ".data | length").exits(0).prints(fmt.Sprintln(17 << 20))
}

func TestLimitJSONDepth(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("call", "echo", "--args", "@"+m.write("deep.json", `{"a":`+nested(100_000)+`}`)).refuses()
	wantRequests(t, s, "echo", 0)

	reply := func(depth int) handler {
		return func(r *request) {
			jsonStatus(200, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"content":[],"structuredContent":{"a":%s}}}`, r.ID, nested(depth)))(r)
		}
	}
	s.On("echo", mcptest.Script(reply(5_000), reply(100_000)))
	m.run("call", "echo").ends(0)
	m.run("call", "echo").ends(exitUnknown)
}

func TestLimitPages(t *testing.T) {
	each(t, map[string][2]string{"tools": {"tools", "tools/list"}, "tasks": {"list --remote", "tasks/list"}}, func(t *testing.T, tt [2]string) {
		s, m := setup(t, legacy)
		s.On(tt[1], func(r *request) {
			r.Respond(object{"tools": []any{}, "tasks": []any{}, "nextCursor": strconv.Itoa(s.Count(tt[1]))}, nil)
		})
		m.run(words(tt[0])...).exits(exitUnreachable).says("pages")
		wantRequests(t, s, tt[1], 1000)
	})
}

func TestLimitRoundsOfInput(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("ask", mcptest.Reply(object{"resultType": "input_required", "inputRequests": object{
		"confirm": object{"method": "elicitation/create", "params": confirm["confirm"]},
	}}))
	m.run("call", "ask", "--answer", "approved=true").exits(exitFailed, exitInput, exitUnreachable).says("20").record().has(`{"ok":false}`)
	if n := s.Count("ask"); n < 20 || n > 21 {
		t.Errorf("%d calls, want the first and at most 20 rounds", n)
	}
}

func TestLimitRedirects(t *testing.T) {
	each(t, map[string][2]int{"9": {9, 0}, "11": {11, exitUnreachable}}, func(t *testing.T, tt [2]int) {
		s, m := setup(t, modern)
		url := s.URL
		for i := range tt[0] {
			url = s.Route(fmt.Sprint("/hop", i), http.RedirectHandler(url, http.StatusTemporaryRedirect))
		}
		m.run("call", "echo", "-s", url).exits(tt[1])
	})
}

func TestLimitBatchLine(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s, m := setup(t, modern)
	row := func(size int) string { return `{"text":"` + strings.Repeat("x", size) + "\"}\n" }
	m.fed(row(1)+row(16<<20)).run("batch", "-", "--tool", "echo").refuses("16 MiB")
	m.fed(row(1<<20)).run("batch", "-", "--tool", "echo").ends(0)
	only(t, s)
}
