//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"mcptask/internal/mcptest"
)

func TestNoisyTextBeforeAReplyOnItsLine(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		s.On("echo", func(r *request) { r.Process.Stdout("Loading model... " + mcptest.Encode(r.Response(r.Act()))) })
		m.run("call", "echo", "-s", s.Stdio(), "--trace", "-").says("Loading model...").ends(0)
	})
}

func TestNoisyNaNFailsOnlyItsOwnCall(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		m = m.on(s.Stdio())
		s.Add(tool{Name: "held", Hold: true})
		id := m.submit("held")
		s.On("echo", func(r *request) {
			r.Process.Stdout(fmt.Sprintf(`{"result":{"content":[],"structuredContent":{"score":NaN}},"jsonrpc":"2.0","id":%s}`, r.ID))
		})
		m.run("call", "echo").says("not valid JSON").ends(exitUnknown)
		if n := len(s.Processes()); n != 1 {
			t.Fatalf("the commands had %d servers, and so did not share one", n)
		}
		s.Submissions()[0].Finish()
		m.run("wait", id).ends(0)
	})
}
