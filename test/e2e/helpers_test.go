//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

type (
	object  = mcptest.Object
	server  = mcptest.Server
	request = mcptest.Request
	handler = mcptest.Handler
	config  = mcptest.Config
	tool    = mcptest.Tool
)

var (
	modern = config{Style: mcptest.Modern}
	legacy = config{Style: mcptest.Legacy}
	jobs   = config{Style: mcptest.Jobs}

	eras   = map[string]config{"modern": modern, "legacy": legacy}
	styles = map[string]config{"modern": modern, "legacy": legacy, "jobs": jobs}
)

// setup starts a server, and a machine whose default server it is.
func setup(t *testing.T, c config) (*server, machine) {
	m := newMachine(t) // first, so that it is removed after the server has stopped
	s := mcptest.Start(t, c)
	return s, m.on(s.URL)
}

// each runs a parallel subtest for every case, and marks t as parallel too.
func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// across runs every case in every one of the configs, each on a fresh server and machine.
func across[T any](t *testing.T, configs map[string]config, cases map[string]T, test func(*testing.T, *server, machine, T)) {
	t.Parallel()
	for style, c := range configs {
		for name, tt := range cases {
			t.Run(style+"/"+name, func(t *testing.T) {
				t.Parallel()
				s, m := setup(t, c)
				test(t, s, m, tt)
			})
		}
	}
}

// in runs one test in every one of the configs.
func in(t *testing.T, configs map[string]config, test func(*testing.T, *server, machine)) {
	each(t, configs, func(t *testing.T, c config) {
		s, m := setup(t, c)
		test(t, s, m)
	})
}

// onPolls hands to h every request by which a wait learns about work, in any style.
func onPolls(s *server, h handler) {
	for _, op := range pollOps {
		s.On(op, h)
	}
}

var pollOps = []string{"tasks/get", "tasks/result", "jobs_wait", "jobs_status"}

func polls(s *server) (n int) {
	for _, op := range pollOps {
		n += s.Count(op)
	}
	return n
}

// polled returns a condition: a wait has looked at least once since now.
func polled(s *server) func() bool {
	before := polls(s)
	return func() bool { return polls(s) > before }
}

func wantSubmissions(t *testing.T, s *server, n int) []*mcptest.Task {
	t.Helper()
	tasks := s.Submissions()
	if len(tasks) != n {
		t.Fatalf("the server counted %d submissions, want %d", len(tasks), n)
	}
	return tasks
}

// only returns the one submission that there must be.
func only(t *testing.T, s *server) *mcptest.Task {
	t.Helper()
	return wantSubmissions(t, s, 1)[0]
}

func wantRequests(t *testing.T, s *server, op string, n int) []*request {
	t.Helper()
	requests := s.Requests(op)
	if len(requests) != n {
		t.Fatalf("the server got %d of %q, want %d", len(requests), op, n)
	}
	return requests
}

// wantJSON checks a value against a pattern, as [matches] does.
func wantJSON(t *testing.T, got object, pattern string) {
	t.Helper()
	if text := mcptest.Encode(got); !matches(mcptest.Parse(text), mcptest.Parse(pattern)) {
		t.Fatalf("got %s, want %s in it", text, pattern)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	if !within(patience, happened) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func within(limit time.Duration, happened func() bool) bool {
	for end := time.Now().Add(limit); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// gone reports whether a process has exited, even if nobody has reaped it yet.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
}

// refusingURL returns a loopback URL that refuses connections. The port stays bound,
// so that no other test's server can take it.
func refusingURL(t *testing.T) string {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	must(t, err)
	syscall.CloseOnExec(fd)
	t.Cleanup(func() { _ = syscall.Close(fd) })
	must(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	addr, err := syscall.Getsockname(fd)
	must(t, err)
	return fmt.Sprintf("http://127.0.0.1:%d/mcp", addr.(*syscall.SockaddrInet4).Port)
}

// words splits a command line at its spaces.
var words = strings.Fields
