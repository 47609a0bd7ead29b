//go:build interop

package interop

import (
	"strings"
	"testing"
)

const exitUnknown = 8

func serveSSE(t *testing.T) (httpServer, string) {
	s := serveHTTP(t, node(everythingServer, "sse"), "0")
	return s, strings.TrimSuffix(s.url, "/mcp") + "/sse"
}

func TestSSEOnServerEverything(t *testing.T) {
	t.Parallel()
	_, url := serveSSE(t)
	m := newMachine(t)
	sum := call{"get-sum a=2 b=3", "is 5"}
	m.run(exitOK, sum.on(url, "--key k")...).has(succeeded(sum))
	m.run(exitOK, sum.on(url, "--key k")...).has(fields{"replayed": true})
	m.run(exitFailed, call{line: "get-sum a:=null"}.on(url, "--no-validate")...).has(fields{"ok": false})

	asks := call{"simulate-research-query topic=python ambiguous=true", "python (snake)"}
	m.run(exitOK, asks.on(url, "--answer interpretation=snake")...).has(succeeded(asks), fields{"kind": "task"})

	rows := m.pipe(strings.Repeat(`{"message":"hi"}`+"\n", 50), exitOK, "batch", "-", "--tool", "echo", "-s", url)
	if got := rows.index("line", "data"); len(got) != 50 || got["50"] != "Echo: hi" {
		t.Errorf("the batch gave %v", got)
	}
}

// A session of HTTP+SSE does not outlive its stream, so the call's outcome cannot be learned.
func TestSSECallOnACutStreamIsNotRepeated(t *testing.T) {
	t.Parallel()
	server, url := serveSSE(t)
	g := serveNginx(t, replica(server), "proxy_buffering off; proxy_read_timeout 3s;")
	m := newMachine(t)
	m.run(exitOK, "tools", "-s", url) // A server's first answers are its slowest.
	for range 2 {
		m.run(exitUnknown, g.line("/sse", "call trigger-long-running-operation duration=60 steps=1 --key k")...)
	}
	if calls := g.passedCalls(); len(calls) != 1 {
		t.Errorf("nginx passed on %d calls, want 1", len(calls))
	}
}
