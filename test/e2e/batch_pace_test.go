//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// numbered returns n rows of arguments that differ.
func numbered(n int) string {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, "{\"n\":\"%d\"}\n", i+1)
	}
	return rows.String()
}

// holdCalls makes the calls of a tool act at once, and answer when release is called.
func holdCalls(s *server, tool string) (release func()) {
	released := make(chan struct{})
	s.On(tool, func(r *request) {
		result, err := r.Act()
		r.Until(released)
		r.Respond(result, err)
	})
	return func() { close(released) }
}

func (p *process) untilItSays(text string) *process {
	p.t.Helper()
	return p.until("it says "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

func TestBatchOrderedPrintsByLineAndHoldsUpNoRow(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	p := m.fed(`{"tool":"echo"}` + "\n" + `{"tool":"hold"}` + strings.Repeat("\n\n"+`{"tool":"echo"}`, 8)).
		start(words("batch - --ordered --concurrency 2 --jq .line")...)
	p.until("every row has run", func() bool { return len(s.Submissions()) == 10 && p.stdout.String() != "" })
	if got := p.stdout.String(); got != "1\n" {
		t.Errorf("got %q while line 2 goes on", got)
	}
	for _, task := range s.Submissions() {
		task.Finish()
	}
	p.wait().exits(0).prints("1\n2\n4\n6\n8\n10\n12\n14\n16\n18\n")
}

func TestBatchOrderedPrintsWhatItHeldAtAStop(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	p := m.fed(`{"tool":"hold"}` + strings.Repeat("\n"+`{"tool":"echo"}`, 3)).start(words("batch - --ordered --concurrency 2")...)
	p.until("every row has run", func() bool { return len(s.Submissions()) == 4 })
	for i, r := range p.signal(syscall.SIGTERM).wait().exits(exitSIGTERM).count(4) {
		r.has(`{"line":%d, "ok":%t}`, i+1, i > 0)
	}
}

func TestBatchRateBoundsSubmissionsAndNotReplays(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	start := time.Now()
	m.fed(numbered(6)).run(words("batch - --tool echo --key k --rate 5/s")...).exits(0).count(6)
	if took := time.Since(start); took < time.Second {
		t.Errorf("six rows at 5/s took %s", took)
	}
	m.fed(numbered(7)).run(words("batch - --tool echo --key k --rate 1/h")...).exits(0).count(7)
	wantSubmissions(t, s, 7)
	m.fed("{}").run(words("batch - --tool echo --rate 5")...).refuses("5/s")
}

func TestBatchStoppedWhileItWaitsItsTurnBurnsNoKey(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	p := m.fed(numbered(5)).start(words("batch - --tool echo --key k --rate 1/h --grace 1h")...)
	p.until("a row has ended", func() bool { return p.stdout.String() != "" })
	p.signal(syscall.SIGINT).wait().exits(exitSIGINT).says("1 ok, 4 not started")
	m.fed(numbered(5)).run(words("batch - --tool echo --key k")...).exits(0).count(5)
	wantSubmissions(t, s, 5)
}

func TestBatchRowTimeoutLeavesOneRowAndGoesOn(t *testing.T) {
	in(t, styles, func(_ *testing.T, s *server, m machine) {
		o := m.fed(`{"tool":"hold"}` + "\n" + `{"tool":"echo"}`).run(words("batch - --key k --concurrency 1 --row-timeout " + roomy(3).String())...)
		o.exits(exitTimeout).says("--row-timeout", "1 ok, 1 unfinished").find(`{"line":2, "ok":true}`)
		id := o.find(`{"line":1, "status":"working", "error":{"kind":"timeout"}}`).id()
		s.Submissions()[0].Finish()
		m.run("wait", id).ends(0)
	})
}

func TestBatchRowTimeoutDoesNotCountTheWaitForATurn(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	rate := fmt.Sprint(30/slowdown, "/m") // The third row's turn comes after the limit.
	m.fed(numbered(3)).run("batch", "-", "--tool", "echo", "--rate", rate, "--row-timeout", roomy(3).String()).exits(0).count(3)
}

func TestBatchFailFastLetsCallsInFlightAnswer(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		release := holdCalls(s, "echo")
		s.On("fail", func(r *request) {
			within(patience, func() bool { return s.Count("echo") == 3 })
			r.Serve()
		})
		rows := strings.Repeat(`{"tool":"echo"}`+"\n", 3) + `{"tool":"fail"}` + strings.Repeat("\n"+`{"tool":"echo"}`, 6)
		p := m.fed(rows).start(words("batch - --key k --concurrency 4 --fail-fast --grace 1h")...).untilItSays("line 4")
		release()
		o := p.wait().exits(exitFailed).says("3 ok, 1 failed, 6 not started")
		for line := range 3 {
			o.find(`{"line":%d, "ok":true, "error":null}`, line+1)
		}
		wantSubmissions(t, s, 4)
	})
}

func TestBatchFirstSignalLetsCallsInFlightAnswer(t *testing.T) {
	in(t, map[string]config{"modern": modern, "legacy": legacy}, func(t *testing.T, s *server, m machine) {
		for i, tool := range []string{"echo", "work"} {
			release := holdCalls(s, tool)
			args := words("batch - --concurrency 3 --grace 1h --key k --tool " + tool)
			p := m.fed(numbered(8)).start(args...).until("three are sent", func() bool { return s.Count(tool) == 3 })
			p.signal(syscall.SIGTERM).untilItSays("stopping")
			release()
			p.wait().exits(exitSIGTERM).says("5 not started").hides("outcome_unknown").count(3)

			m.fed(numbered(8)).run(args...).exits(0).count(8)
			wantSubmissions(t, s, 8*(i+1))
		}
	})
}

func TestBatchGraceEnds(t *testing.T) {
	each(t, map[string]string{"by itself": "0.2", "at a second signal": "1h"}, func(t *testing.T, grace string) {
		s, m := setup(t, modern)
		s.On("echo", mcptest.AfterActing(mcptest.Stall))
		p := m.fed(numbered(3)).start(words("batch - --tool echo --concurrency 2 --report out.csv --grace " + grace)...)
		p.until("two are sent", func() bool { return s.Count("echo") == 2 }).signal(syscall.SIGINT)
		if grace == "1h" {
			p.untilItSays("stopping")
			time.Sleep(300 * time.Millisecond) // A signal that comes sooner may be a copy of the first.
			p.signal(syscall.SIGINT)
		}
		for _, r := range p.wait().exits(exitSIGINT).says("0 ok, 2 unknown, 1 not started").count(2) {
			r.has(`{"status":"unknown", "ok":false}`)
		}
		if rows := m.csv("out.csv"); len(rows) != 3 {
			t.Errorf("the report has %v", rows)
		}
	})
}

func TestBatchNeverPrintsAStoredResultAsInterrupted(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	rows := m.write("rows.jsonl", strings.Repeat(`{"tool":"echo"}`+"\n", 100)+`{"tool":"fail"}`+strings.Repeat("\n"+`{"tool":"echo"}`, 200))
	m.run("batch", rows, "--key", "k").exits(exitFailed).count(301)
	for range 5 {
		m.run("batch", rows, "--key", "k", "--fail-fast", "--concurrency", "64").exits(exitFailed).hides("interrupted").says("300 ok, 1 failed").count(301)
		m.run("wait", "--batch", "k", "--fail-fast").exits(exitFailed).hides("interrupted")
	}
}

func TestBatchCancelsATaskThatStartsInTheGrace(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	release := holdCalls(s, "hold")
	p := m.fed(numbered(1)).start(words("batch - --tool hold --grace 1h --cancel-on-exit")...)
	p.until("it is sent", func() bool { return len(s.Submissions()) == 1 }).signal(syscall.SIGINT).untilItSays("stopping")
	release()
	p.wait().exits(exitSIGINT).says("1 cancelled")
	if status := only(t, s).Status(); status != "cancelled" {
		t.Errorf("the task is %s", status)
	}
}

func TestBatchSignalCountsThoughEveryRowAnswers(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	release := holdCalls(s, "echo")
	p := m.fed(numbered(1)).start(words("batch - --tool echo --grace 1h")...)
	p.until("it is sent", func() bool { return s.Count("echo") == 1 }).signal(syscall.SIGTERM).untilItSays("stopping")
	release()
	p.wait().exits(exitSIGTERM).record().has(`{"ok":true}`)
}

func TestBatchTimeLimitsAreNotStretched(t *testing.T) {
	each(t, map[string]struct {
		flags string
		fault handler
		exit  int
	}{
		"--timeout by the grace":         {"--timeout 3 --grace 1h", mcptest.AfterActing(mcptest.Stall), exitUnknown},
		"--row-timeout by the grace":     {"--row-timeout 3 --grace 1h", mcptest.AfterActing(mcptest.Stall), exitUnknown},
		"--row-timeout by a Retry-After": {"--row-timeout 3", (*request).Serve, exitTimeout},
	}, func(t *testing.T, c struct {
		flags string
		fault handler
		exit  int
	}) {
		s, m := setup(t, modern)
		s.On("hold", c.fault)
		s.On("tasks/get", mcptest.Status(429, "", "Retry-After", "200"))
		// On a busy machine, the limit may pass before the call has left.
		m.fed("{}").run(words("batch - --tool hold "+c.flags)...).exits(c.exit, exitTimeout)
	})
}

func TestBatchWritesItsReportThoughItsReaderHasStalled(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "big", Plain: true, Result: mcptest.Text(strings.Repeat("x", 1<<20))})
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	defer w.Close()
	m.stdout = w
	p := m.fed(numbered(2)).start(words("batch - --tool big --report r.xml")...)
	_, err = r.Read(make([]byte, 1))
	must(t, err)
	p.signal(syscall.SIGTERM).untilItSays("stopping")
	time.Sleep(300 * time.Millisecond)
	p.signal(syscall.SIGTERM).wait().exits(exitSIGTERM)
	m.wantInFile("r.xml", `tests="2" failures="0" errors="2"`)
}
