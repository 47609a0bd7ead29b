//go:build unix

package e2e

import (
	"os"
	"strings"
	"sync"
	"testing"

	"mcptask/internal/mcptest"
)

// wantNoProcess waits for every process of a stdio server to end, and its parent too.
func wantNoProcess(t *testing.T, s *server) {
	t.Helper()
	if len(s.Processes()) == 0 {
		t.Fatal("the server was never started")
	}
	for _, p := range s.Processes() {
		eventually(t, "the server has exited", p.Exited)
		// A parent of 1 means that the command had already gone when the server looked.
		eventually(t, "the server's parent has exited", func() bool { return p.Parent == 1 || gone(p.Parent) })
	}
}

func TestConnectingStdioProbe(t *testing.T) {
	each(t, map[string]handler{"exits": mcptest.Drop, "ignores it": mcptest.Stall}, func(t *testing.T, probe handler) {
		s, m := setup(t, legacy)
		s.On("server/discover", probe)
		m.run("call", "work", "-s", s.Stdio()).ends(0).has(`{"era":"legacy"}`)
		only(t, s)
		wantNoProcess(t, s)
	})
}

func TestConnectingStdioAnswersAfterTheFallbackBegan(t *testing.T) {
	each(t, map[string]string{"the late answer first": "server/discover", "-32022 first": "initialize"}, func(t *testing.T, first string) {
		s, m := setup(t, modern)
		fellBack, answered := make(chan struct{}), make(chan struct{})
		noteFallback, noteAnswer := sync.OnceFunc(func() { close(fellBack) }), sync.OnceFunc(func() { close(answered) })
		slow := func(r *request) {
			if r.Method == "initialize" {
				noteFallback()
			}
			r.Until(fellBack)
			if r.Method != first {
				r.Until(answered)
			}
			r.Serve()
			noteAnswer()
		}
		s.On("server/discover", slow)
		s.On("initialize", slow)
		m.run("call", "work", "-s", s.Stdio()).ends(0).has(`{"era":"modern"}`)
		only(t, s)
	})
}

func TestConnectingStdioNoise(t *testing.T) {
	across(t, eras, map[string]func(*mcptest.Process){
		"a banner": func(p *mcptest.Process) { p.Stdout("Server v1.0 is listening on stdio"); p.Stdout("") },
		"JSON log lines": func(p *mcptest.Process) {
			p.Stdout(`{"level":"info","msg":"hi"}`)
			p.Stdout(`{ broken`)
			p.Stdout(`[1]`)
		},
		"megabytes on standard error": func(p *mcptest.Process) {
			p.Stderr(strings.Repeat("x", 1<<20))
		},
	}, func(t *testing.T, s *server, m machine, noise func(*mcptest.Process)) {
		s.On("*", func(r *request) {
			noise(r.Process)
			r.Serve()
		})
		m.run("call", "work", "-s", s.Stdio()).ends(0)
		only(t, s)
	})
}

func TestConnectingStdioLastLinesAreShownIfItDies(t *testing.T) {
	type death struct {
		op, command string
		code        int
	}
	each(t, map[string]death{
		"at the start":            {"*", "call work", exitUnreachable},
		"at the start, no keeper": {"*", "tools", exitUnreachable},
		"in the call":             {"work", "call work", exitUnknown},
	}, func(t *testing.T, tt death) {
		s, m := setup(t, modern)
		s.On(tt.op, func(r *request) {
			r.Process.Stderr(strings.Repeat("chatter ", 1<<17))
			r.Process.Stderr("fatal: API_KEY is not set")
			r.Drop()
		})
		if o := m.on(s.Stdio()).run(words(tt.command)...).exits(tt.code); !strings.Contains(o.stderr, "API_KEY is not set") {
			o.fatalf("want the server's last line")
		}
	})
}

func TestConnectingStdioLeavesNoProcess(t *testing.T) {
	habits := map[string][]mcptest.Habit{
		"ignores end of input":  {mcptest.Stubborn},
		"outlives its launcher": {mcptest.Stubborn, mcptest.Launched},
	}
	each(t, habits, func(t *testing.T, habits []mcptest.Habit) {
		s, m := setup(t, modern)
		m = m.on(s.Stdio(habits...))
		m.run("tools").exits(0)
		m.run("call", "work").ends(0)
		wantNoProcess(t, s)
	})
}

func TestConnectingStdioCommandIsMissing(t *testing.T) {
	t.Parallel()
	newMachine(t).run("call", "work", "-s", "stdio:no-such-server --flag").exits(exitUsage, exitUnreachable).says("no-such-server")
}

func TestStdioRunsNoShell(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run("call", "echo", "-s", s.Stdio()+` "$(touch ran)"`).ends(0)
	if _, err := os.Stat(m.path("ran")); err == nil {
		t.Error("a shell ran")
	}
}
