//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// fastMCP is the command line of a server on FastMCP, which .ci/run installs.
func fastMCP(t *testing.T, args ...string) []string {
	python := filepath.Join(sourceDir, "../../.tools/fastmcp/bin/python")
	if _, err := os.Stat(python); err != nil {
		t.Fatalf("run .ci/run install first: %v", err)
	}
	return append([]string{python, filepath.Join(sourceDir, "testdata/fastmcp_server.py")}, args...)
}

// Python takes seconds to start, so the steps share a server where they can.
func TestFastMCP(t *testing.T) {
	t.Parallel()
	for transport, serve := range map[string]func(*testing.T) string{
		"http":  func(t *testing.T) string { return serveHTTP(t, fastMCP(t), "0").url },
		"stdio": func(t *testing.T) string { return serveStdio(t, fastMCP(t, "stdio")) },
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			server := serve(t)
			run := func(exit int, c call, flags string) output { return m.run(exit, c.on(server, flags)...) }

			// Until it is cancelled, this task also keeps a stdio server running.
			endless := run(exitOK, call{line: "slow ms=600000"}, "--as-task").has(fields{"kind": "task", "status": "working"})

			slow := call{"slow ms=300", `{"slept":300}`}
			run(exitOK, slow, "").has(succeeded(slow), fields{"kind": "task", "era": "legacy"})
			run(exitOK, slow, "--no-task").has(succeeded(slow), fields{"kind": "call"})
			run(exitFailed, call{line: "fail"}, "").has(fields{"ok": false, "error.message": containing("job blew up")})

			ask := call{"ask", "Hello, Ada"}
			id := run(exitAsks, ask, "").has(parked("Your name?"))
			m.run(exitOK, "update", id, "--answer", "name=Ada", "--wait").has(succeeded(ask), fields{"id": id})
			run(exitOK, ask, "--answer name=Ada").has(succeeded(ask))

			m.run(exitNotFound, "get", "no-such-task", "-s", server).has(fields{"error.kind": "not_found"})
			m.run(exitOK, "cancel", endless, "--wait").has(fields{"status": "cancelled"})
			m.run(exitCancelled, "wait", endless)
		})
	}
}

// FastMCP gives every task a ttl of one minute, whatever it was asked for, and keeps it longer.
func TestFastMCPDetachedTaskOutlivesItsTTL(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	slow := call{"slow ms=70000", `{"slept":70000}`}
	id := m.run(exitOK, slow.on(serveStdio(t, fastMCP(t, "stdio")), "--as-task")...).has(fields{"status": "working"})
	submitted := time.Now()
	m.run(exitOK, "get", id).has(fields{"status": "working", "ttlMs": 60000.0})
	time.Sleep(time.Until(submitted.Add(68 * time.Second))) // with no command running, so only the keeper holds the server
	m.run(exitOK, "wait", id).has(succeeded(slow), fields{"id": id})
}
