//go:build interop

package interop

import (
	"strings"
	"testing"
)

// A trial is one test's own instance of a server, and a machine to reach it from.
type trial struct {
	*machine
	taskServer
	server  string     // the value of -s
	process httpServer // zero over stdio
}

type transports int

const (
	httpAndStdio transports = iota
	httpOnly
)

// onServers runs a test against every server that offers what it needs.
func onServers(t *testing.T, over transports, offers func(taskServer) bool, test func(*testing.T, trial)) {
	t.Parallel()
	for _, s := range taskServers() {
		if !offers(s) {
			continue
		}
		t.Run(s.name+"/http", func(t *testing.T) {
			t.Parallel()
			process := serveHTTP(t, s.http, "0")
			test(t, trial{newMachine(t), s, process.url, process})
		})
		if s.stdio != nil && over == httpAndStdio {
			t.Run(s.name+"/stdio", func(t *testing.T) {
				t.Parallel()
				test(t, trial{machine: newMachine(t), taskServer: s, server: serveStdio(t, s.stdio)})
			})
		}
	}
}

func always(taskServer) bool        { return true }
func hasTask(s taskServer) bool     { return s.task.line != "" }
func hasEndless(s taskServer) bool  { return s.endless.line != "" }
func isModern(s taskServer) bool    { return s.era == "modern" }
func succeeded(c call) fields       { return fields{"status": "completed", "ok": true, "data": c.want} }
func words(line ...string) []string { return strings.Fields(strings.Join(line, " ")) }

// detach starts the call and leaves, returning the task's id and its record.
func (tr trial) detach(c call) (id, record string) {
	tr.t.Helper()
	out := tr.run(exitOK, c.on(tr.server, "--as-task")...)
	return out.has(fields{"kind": "task", "era": tr.era}), out.text
}
