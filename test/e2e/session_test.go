//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// inSession returns the machine with a session on the server, which is closed when the test ends.
func inSession(m machine, server string) machine {
	m = m.on(server).with("MCPTASK_SESSION", "s")
	m.t.Cleanup(func() {
		closing := exec.Command(binary, "session", "close", "s")
		closing.Env = m.environ()
		_ = closing.Run() // the test may have closed it
	})
	return m
}

func wantProcesses(t *testing.T, s *server, n int) {
	t.Helper()
	if got := len(s.Processes()); got != n {
		t.Fatalf("the server was started %d times, want %d", got, n)
	}
}

func TestSessionSharesOneServerUntilItIsClosed(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		m = inSession(m, s.Stdio())
		m.run("call", "echo").ends(0)
		m.with("OTHER", "x").run("call", "work").ends(0)
		m.with("MCPTASK_SESSION", "").run("tools", "--session", "s").exits(0)
		wantProcesses(t, s, 1)

		listed := m.on("").run("session", "list").exits(0).record().has(`{"name":"s"}`).fields
		if started, used := listed["startedAt"].(string), listed["lastUsedAt"].(string); started == used || listed["server"] == "" {
			t.Errorf("got %v, want a server, and a last use after the start", listed)
		}
		m.on("").run("session", "close", "s").exits(0)
		eventually(t, "the server has exited", s.Processes()[0].Exited)
		wantNoProcess(t, s)
		m.run("session", "list").exits(0).count(0)
		m.run("session", "close", "s").exits(exitNotFound)
		m.run("call", "echo").exits(0).hides("anew")
		wantProcesses(t, s, 2)
	})
}

func TestSessionsWithOtherNamesAreApart(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m = inSession(m, s.Stdio())
	m.run("call", "echo").ends(0)
	m.run("call", "echo", "--session", "S").ends(0)
	m.run("session", "list").exits(0).count(2)
	m.run("session", "close", "S").exits(0)
	m.run("call", "echo").ends(0)
	wantProcesses(t, s, 2)
}

func TestSessionIsOpenedOnceByFiftyCommands(t *testing.T) {
	var turn sync.Mutex // Two hundred processes at once would starve the tests beside this one.
	across(t, eras, map[string]bool{"stdio": true, "http": false}, func(t *testing.T, s *server, m machine, stdio bool) {
		turn.Lock()
		defer turn.Unlock()
		server := s.URL
		if stdio {
			server = s.Stdio()
		}
		m = inSession(m, server)
		var commands []*process
		for i := range 50 {
			commands = append(commands, m.start("call", "echo", fmt.Sprint("n=", i)))
		}
		for i, p := range commands {
			p.wait().ends(0).has(`{"data":{"arguments":{"n":"%d"}}}`, i)
		}
		if stdio {
			wantProcesses(t, s, 1)
		}
		if n := s.Count("initialize"); n > 1 {
			t.Errorf("the server was initialized %d times", n)
		}
	})
}

func TestSessionOpensOnAServerThatExitsAtTheProbe(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("server/discover", mcptest.Drop)
	m = inSession(m, s.Stdio())
	m.run("call", "echo").ends(0)
	m.run("call", "echo").ends(0)
	wantProcesses(t, s, 2)
}

func TestSessionEndsWhenIdleAndSaysSo(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		m = inSession(m, m.env["MCPTASK_SERVER"])
		id := m.submit("hold", "--idle", "0.2")
		time.Sleep(time.Second)
		m.run("get", id).exits(0).record().has(`{"status":"working"}`) // unfinished work is not idleness
		only(t, s).Finish()
		wantNoProcess(t, s)
		m.run("session", "list").exits(0).count(0)
		m.run("call", "echo", "--quiet").says("starts anew").ends(0)
		m.run("call", "echo").exits(0).hides("anew")
		wantProcesses(t, s, 2)
	})
}

func TestSessionThatWasLostRefusesOneCommand(t *testing.T) {
	across(t, eras, map[string]bool{"the keeper": true, "the server": false}, func(t *testing.T, s *server, m machine, keeper bool) {
		m = inSession(m, s.Stdio())
		m.run("call", "echo").ends(0)
		cause := "keeper"
		if p := s.Processes()[0]; keeper {
			must(t, syscall.Kill(p.Parent, syscall.SIGKILL))
		} else {
			cause = "out of memory"
			p.Stderr(cause)
			p.Exit()
		}
		wantNoProcess(t, s)
		m.run("session", "list").exits(0).count(0)
		m.run("call", "echo", "--key", "k").exits(exitNotFound).says("was lost", cause)
		only(t, s)
		wantProcesses(t, s, 1)
		m.run("call", "echo", "--key", "k").ends(0)
		wantSubmissions(t, s, 2)
	})
}

func TestSessionLostInACallRefusesTheNextCommand(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	m = inSession(m, s.Stdio())
	s.On("echo", mcptest.First(1, mcptest.Drop))
	m.fed("{}\n{}\n{}\n").run("batch", "-", "--tool", "echo", "--concurrency", "1").exits(exitUnknown, exitNotFound)
	m.run("call", "echo").exits(exitNotFound)
	wantProcesses(t, s, 1)
	m.run("call", "echo").ends(0)
}

func TestSessionIsNotLostWhileItsFolderIsAway(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	tmp := m.path("tmp")
	must(t, os.Mkdir(tmp, 0o700))
	m = inSession(m.with("TMPDIR", tmp), s.Stdio())
	m.run("call", "echo").ends(0)
	must(t, os.Rename(tmp, tmp+".away"))
	m.run("call", "echo", "--retry-for", "0.1").exits(exitUnreachable)
	must(t, os.Rename(tmp+".away", tmp))
	m.run("call", "echo").ends(0)
	wantProcesses(t, s, 1)
}

func TestSessionGivesAQuestionToTheCommandThatCausedIt(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.Add(tool{Name: "slow", Plain: true, Hold: true}, tool{Name: "confirm", Plain: true, Ask: confirmation})
	m = inSession(m, s.Stdio())
	slow := m.start("call", "slow", "--on-input", "decline")
	slow.until("its call has come", func() bool { return len(s.Submissions()) == 1 })
	asking := m.start("call", "confirm", "--answer", "approved=true")
	asking.until("its call has come", func() bool { return len(s.Submissions()) == 2 })
	time.Sleep(300 * time.Millisecond)
	s.Submissions()[0].Finish()
	slow.wait().ends(0)
	asking.wait().ends(0).has(approved)
}

var confirmation = map[string]object{"confirm": mcptest.Form("Go ahead?", "approved", "boolean")}

func TestSessionOverHTTP(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	m = inSession(m, s.URL)
	m.run("call", "echo").ends(0)
	m.run("call", "work").ends(0)
	m.run("call", "ask", "--answer", "approved=true").ends(0).has(approved)
	wantRequests(t, s, "initialize", 1)
	wantRequests(t, s, "DELETE", 0)

	s.EndSessions()
	m.run("call", "echo").exits(exitNotFound).says("was lost")
	wantSubmissions(t, s, 3)
	m.run("call", "echo").ends(0)
	m.on("").run("session", "close", "s").exits(0)
	wantRequests(t, s, "DELETE", 1)

	m.run("call", "echo", "--idle", "0.2").ends(0)
	eventually(t, "the idle session is ended", func() bool { return s.Count("DELETE") == 2 })
	m.run("call", "echo").says("starts anew").ends(0)
}

func TestSessionOverHTTPPassesOnQuestionsFromItsStream(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Legacy, AskOnGET: true})
	s.On("ask", afterTheStreamOpens(s))
	m = inSession(m, s.URL)
	m.run("call", "ask", "--answer", "approved=true").ends(0).has(approved)
	id := m.submit("ask")
	m.on("").with("MCPTASK_SESSION", "").run("wait", id, "--answer", "approved=true").ends(0).has(approved)
}

func TestSessionWarnsThatReplayedRowsLeftNoState(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m = inSession(m, s.Stdio())
	batch := func(rows int) *outcome {
		var lines strings.Builder
		for i := range rows {
			fmt.Fprintf(&lines, "{\"n\":%d}\n", i)
		}
		return m.fed(lines.String()).run("batch", "-", "--tool", "echo", "--key", "k").exits(0)
	}
	const warning = "state is not in"
	batch(2).hides(warning)
	batch(3).hides(warning)
	m.run("session", "close", "s").exits(0)
	if o := batch(4); strings.Count(o.stderr, warning) != 1 {
		o.fatalf("want one warning")
	}
}

func TestSessionMistakesChangeNothing(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m = m.on(s.Stdio())
	for _, name := range []string{"", "..", "../x", "a/b", "a b", "a\nb", strings.Repeat("x", 300)} {
		m.run("call", "echo", "--session", name).refuses("session")
		m.run("session", "close", name).refuses("session")
	}
	m.run("call", "echo", "--idle", "1m").refuses("--session")
	m.run("call", "echo", "--session", "s", "--idle", "0").refuses("--idle")
	if _, err := os.Stat(m.env["MCPTASK_STATE_DIR"]); err == nil {
		t.Error("the state folder was made")
	}
	wantProcesses(t, s, 0)
}

func TestSessionStoresEachResultInItsCommandsJournal(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	shared := newBucket(t)
	other := inSession(shared.join(m), s.Stdio())
	m = other.with("MCPTASK_JOURNAL", "")
	m.run("call", "echo").ends(0)
	other.submit("work")
	eventually(t, "the keeper has stored the result", func() bool { return other.run("list", "--status", "completed").stdout != "" })
	m.run("list").exits(0).count(0)
	wantProcesses(t, s, 1)
}

func TestAQuestionThatComesBetweenCommandsReachesItsCall(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	left, asked, answered := make(chan struct{}), make(chan struct{}), make(chan struct{})
	s.On("echo", func(r *request) {
		r.Send(object{"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": confirmation["confirm"]})
		r.Until(left)
		r.Send(object{"jsonrpc": "2.0", "id": 2, "method": "elicitation/create", "params": mcptest.Form("Which?", "name", "string")})
		close(asked)
		r.Until(answered)
		r.Serve()
	})
	m = m.on(s.Stdio())
	m.run("call", "echo", "--key", "k").exits(3)
	update := m.start("update", "--key", "k", "--answer", "approved=true")
	update.until("it has answered", func() bool { return s.Count("response") == 1 }).signal(syscall.SIGTERM).wait()
	close(left)
	<-asked
	update = m.start("update", "--key", "k", "--answer", "name=x")
	update.until("it has answered", func() bool { return s.Count("response") == 2 })
	close(answered)
	update.wait().exits(0)
	m.run("wait", "--key", "k").ends(0)
}
