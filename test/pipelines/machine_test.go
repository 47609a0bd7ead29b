//go:build interop && linux

package pipelines

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// runLimit only catches hangs.
const runLimit = 3 * time.Minute

// The exit codes.
const (
	exitFailed    = 1
	exitAuth      = 4
	exitCancelled = 7
	exitUnknown   = 8
	exitTimeout   = 124
)

// A machine has a home and a journal of its own, and one stdio server as its default.
type machine struct {
	t   *testing.T
	env []string
}

// newMachine takes the server's command line, starting with its path in node_modules, and its variables.
func newMachine(t *testing.T, server string, env ...string) machine {
	home, err := os.MkdirTemp("", "m") // t.TempDir's names are too long for a socket's path
	must(t, err)
	modules, err := filepath.Abs("node_modules")
	must(t, err)
	return machine{t, append(env,
		"PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home, "NODE_COMPILE_CACHE="+os.TempDir(),
		"MCPTASK_SERVER=stdio:node '"+modules+"'/"+server,
	)}
}

// A result is what a command printed.
type result struct {
	t      *testing.T
	output string
	ID     string `json:"id"`
}

// run runs mcptask with the words of a line and any further arguments, and requires the exit code.
func (m machine) run(exit int, line string, more ...string) result {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), runLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Getenv(binaryVariable), append(strings.Fields(line), more...)...)
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = os.TempDir(), m.env, &stdout, &stderr
	err := cmd.Run()
	r := result{t: m.t, output: stdout.String() + stderr.String()}
	if cmd.ProcessState.ExitCode() != exit {
		m.t.Fatalf("mcptask %s: %v, want exit %d\n%s", line, err, exit, r.output)
	}
	if exit == 0 {
		must(m.t, json.Unmarshal([]byte(stdout.String()), &r))
	}
	return r
}

// shows checks that each text is in the record or on standard error.
func (r result) shows(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.output, text) {
			r.t.Fatalf("want %q in:\n%s", text, r.output)
		}
	}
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
