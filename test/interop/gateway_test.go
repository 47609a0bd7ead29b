//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	modernServer     = "testdata/modern-tasks-server.mjs"
	everythingServer = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
)

// Nginx ends an HTTP/2 connection with a GOAWAY after 1,000 requests.
func TestNginxKeyedBatchLosesNoRowToGOAWAY(t *testing.T) {
	t.Parallel()
	const rows = 4000
	// Nginx is what is tried here, and this server takes the least time over so many calls.
	demo := []string{filepath.Join(binDir, "mcptask"), "demo", "serve", "--listen", "127.0.0.1:0"}
	g := serveNginx(t, replica(serveHTTP(t, demo, "0")), "")
	var input strings.Builder
	for i := range rows {
		fmt.Fprintf(&input, `{"text":"row-%d"}`+"\n", i)
	}
	m := newMachine(t)
	m.limit = 6 * runLimit // Each row is synced to disk twice.
	out := m.pipe(input.String(), exitOK, g.line("/mcp", "batch - --tool echo --key k --concurrency 64")...)
	if completed := out.index("data", "status"); len(completed) != rows {
		t.Errorf("%d rows have their result, want %d", len(completed), rows)
	}

	calls := g.passedCalls()
	texts, connections := map[string]bool{}, map[string]bool{}
	rowText := regexp.MustCompile(`row-\d+`)
	for _, call := range calls {
		texts[rowText.FindString(call[4])], connections[call[0]] = true, true
		if call[1] != "HTTP/2.0" {
			t.Fatalf("a call came over %s", call[1])
		}
	}
	if len(calls) != rows || len(texts) != rows || len(connections) < rows/1000 {
		t.Errorf("nginx passed on %d calls for %d rows, from %d connections", len(calls), len(texts), len(connections))
	}
}

func TestNginxCookieLeadsBackToTheReplica(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server []string
		call   string
	}{
		"modern": {node(modernServer), "slow ms=1000"},
		"legacy": {node(everythingServer, "streamableHttp"), "simulate-research-query topic=tea"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := serveNginx(t, replica(serveHTTP(t, c.server, "0"))+replica(serveHTTP(t, c.server, "0"))+"sticky cookie route;", "")
			first := newMachine(t)
			var records []string
			replicas := map[string]bool{}
			for len(replicas) < 2 && len(records) < 10 {
				records = append(records, first.run(exitOK, g.line("/mcp", "call --as-task "+c.call)...).text)
				for _, call := range g.passedCalls() {
					replicas[call[2]] = true
				}
			}
			if len(replicas) != 2 {
				t.Fatalf("the calls went to %v, want both replicas", replicas)
			}

			// One command follows work on both replicas: from the records alone, and from the journal.
			byRecord := newMachine(t).pipe(strings.Join(records, ""), exitOK, g.line("/mcp", "wait -")...)
			if got := byRecord.index("id", "status"); len(got) != len(records) {
				t.Errorf("the wait gave %v for %d tasks", got, len(records))
			}
			if name == "modern" { // The legacy server gives a result only once.
				id := output{t, records[0]}.has()
				first.run(exitOK, g.line("/mcp", "wait "+id)...).has(fields{"status": "completed"})
			}
		})
	}
}

// The server gives its events ids, so the reply can be fetched on a new stream.
func TestNginxCutsAQuietCallsStream(t *testing.T) {
	t.Parallel()
	server := serveHTTP(t, node("node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js"), "0")
	g := serveNginx(t, replica(server), "proxy_read_timeout 3s;")
	m, quiet := newMachine(t), call{"start-notification-stream interval=7000 count=1", "Started sending"}
	m.run(exitOK, "tools", "-s", server.url) // A server's first answers are its slowest.
	m.run(exitOK, g.line("/mcp", "call "+quiet.line)...).has(succeeded(quiet))
	wasCut := regexp.MustCompile(`upstream timed out.*"POST `).MatchString(g.read("error.log"))
	if calls := g.passedCalls(); len(calls) != 1 || !wasCut {
		t.Errorf("nginx passed on %d calls, want one; it cut a call's stream: %t", len(calls), wasCut)
	}
}

func TestNginxRefusesALargeCall(t *testing.T) {
	t.Parallel()
	g := serveNginx(t, replica(serveHTTP(t, node(modernServer), "0")), "")
	m, call := newMachine(t), "call echo --key k text@=-"
	m.pipe(strings.Repeat("x", 2<<20), exitFailed, g.line("/mcp", call)...)
	m.pipe("small", exitOK, g.line("/mcp", call)...).has(fields{"data": "small"})
	if calls := g.passedCalls(); len(calls) != 1 {
		t.Errorf("nginx passed on %d calls, want only the small one", len(calls))
	}
}
