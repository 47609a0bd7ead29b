//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// This file is about trouble on our own side: the journal, the limits of the machine, and the reader of our output.

// withBrokenJournal puts the state folder under a file, which is closed to root too.
func withBrokenJournal(m machine) machine {
	return m.with("MCPTASK_STATE_DIR", filepath.Join(m.write("file", ""), "state"))
}

func TestHandleIsShownWhenTheJournalRefusesIt(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		o := withBrokenJournal(m).run(words("call --as-task hold --jq .status --quiet")...).exits(0).prints("working\n")
		o.says(only(t, s).ID)
	})
}

func TestWaitingForAnothersCallShowsTheWork(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", mcptest.Stall)
	m.start(words("call echo --key k")...).until("the call has left", func() bool { return s.Count("echo") == 1 })
	for _, line := range []string{"call echo --key k", "wait --key k"} {
		m.run(words(line + " --timeout " + roomy(1).String())...).says("mcptask wait --key k").exits(exitTimeout).record().has(`{"key":"k", "status":"working"}`)
	}
	m.run("list").exits(0).record().has(`{"key":"k", "status":"working"}`)
	wantRequests(t, s, "echo", 1)
}

func TestJournalThatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	m = withBrokenJournal(m)
	for _, line := range []string{"list", "prune --older-than 0", "wait --key k", "get --key k", "forget --key k"} {
		m.run(words(line)...).refuses("journal cannot be read")
	}
	m.on("").run("wait", "some-id").refuses("journal cannot be read")
}

func TestStateFolderThatIsAwayLosesNoWork(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		id := m.submit("hold")
		eventually(t, "the keeper follows the work", polled(s))
		must(t, os.Rename(m.path("state"), m.path("away")))
		// The keeper reads the journal each second.
		if within(3*time.Second, s.Processes()[0].Exited) {
			t.Fatal("the server was ended")
		}
		must(t, os.Rename(m.path("away"), m.path("state")))
		only(t, s).Finish()
		m.run("wait", id).ends(0)
	})
}

func TestFewDescriptorsBurnNoKey(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", func(r *request) {
		time.Sleep(100 * time.Millisecond)
		r.Serve()
	})
	const rows = 300
	shell := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 200 && exec "$0" batch --tool echo --key k --concurrency 300 -`, binary)
	shell.Env, shell.Stdin = m.environ(), strings.NewReader(strings.Repeat("{}\n", rows))
	out, err := shell.CombinedOutput()
	if err != nil || strings.Count(string(out), `"ok":true`) != rows || !strings.Contains(string(out), "ulimit -n") {
		t.Fatalf("%v:\n%.2000s", err, out)
	}
	wantSubmissions(t, s, rows)
}

func TestStalledReaderHoldsUpNoCancel(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "big", Hold: true, Result: mcptest.Text(strings.Repeat("x", 1<<20))})
	big, held := m.submit("big"), m.submit("hold")
	s.Submissions()[0].Finish()
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	defer reader.Close()
	m.stdout = writer
	p := m.start("wait", big, held, "--concurrency", "1", "--cancel-on-exit")
	_, err = reader.Read(make([]byte, 1)) // The first record has begun, and does not fit in the pipe.
	must(t, err)
	p.signal(syscall.SIGTERM).until("the work is cancelled", func() bool { return s.Submissions()[1].Status() == "cancelled" })
}

func TestOneParkedCallNamedTwiceEnds(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "first", Ask: confirm, AskOnCall: true})
	parked := m.run("call", "first").ends(exitInput)
	m.fed(parked.line()).run("wait", parked.id(), "-", "--concurrency", "1", "--answer", "approved=true").exits(0)
	only(t, s)
}

func TestQuestionThatWentToAnotherMachine(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	handle := m.run("call", "--as-task", "ask").exits(0).record()
	asked := newMachine(t).fed(handle.line()).run("wait", "-").ends(exitInput)
	m.run("update", handle.id(), "--answer", "approved=true").says("another journal", "mcptask update -").exits(exitUsage)
	m.run("wait", handle.id()).says("another journal", "--journal").hides("to go on").ends(exitInput)
	m.fed(asked.line()).run("update", "-", "--answer", "approved=true", "--wait").ends(0).has(approved)
	only(t, s)
}

func TestPruneStopsAtTheTimeout(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	m.run("call", "work").ends(0)
	m.run(words("prune --older-than 0 --timeout 1ns")...).exits(exitTimeout)
	m.run("list").exits(0).count(1)
}

func TestStoredRecordsHaveOurOwnTimes(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	id := m.run("call", "--as-task", "work").exits(0).record().has(`{"endedAt":null}`).id()
	ended := m.run("wait", id).ends(0)
	var times []time.Time
	for _, name := range []string{"startedAt", "endedAt"} {
		text, _ := ended.fields[name].(string)
		at, err := time.Parse(time.RFC3339, text)
		must(t, err)
		times = append(times, at)
		m.run("get", id).ends(0).has(`{%q:%q}`, name, text)
	}
	if !times[0].Before(times[1]) {
		t.Errorf("it started at %s, and ended at %s", times[0], times[1])
	}
}
