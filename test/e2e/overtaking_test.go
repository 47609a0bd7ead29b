//go:build unix

package e2e

import (
	"testing"

	"mcptask/internal/mcptest"
)

// This file is about commands that could each send one call.

func TestKeyedRecordIsNotSentWithoutTheJournal(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "first", Ask: confirm, AskOnCall: true})
	parked := m.run("call", "first", "--key", "k").ends(exitInput)
	withBrokenJournal(m).fed(parked.line()).run("wait", "-", "--answer", "approved=true").says("nothing was sent").exits(exitUsage)
	m.run(words("call first --key k --answer approved=true")...).ends(0)
	only(t, s)
}

func TestRetryThatWaitedForAnotherRetryMakesNoSecond(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "plain", Plain: true, Result: mcptest.ErrorText("no")})
	m.run(words("call plain --key k")...).ends(exitFailed)
	release := make(chan struct{})
	s.On("plain", func(r *request) {
		r.Until(release)
		r.Serve()
	})
	retry := words("call plain --key k --retry-failed --events")
	first := m.start(retry...).until("its call has left", func() bool { return s.Count("plain") == 2 })
	second := m.start(retry...)
	second.until("it waits for the first", func() bool { return second.stdout.String() != "" })
	close(release)
	first.wait().exits(exitFailed)
	second.wait().exits(exitFailed)
	wantSubmissions(t, s, 2)
}
