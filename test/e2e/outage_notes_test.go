//go:build unix

package e2e

import (
	"net/http"
	"testing"

	"mcptask/internal/mcptest"
)

// A command that waits out an outage in silence would pass for one that hangs.

func TestAWaitBesideASenderTellsOfTheJournalsOutage(t *testing.T) {
	each(t, map[string]string{"call": "call work --key k", "wait": "wait --key k", "logs": "logs --key k --follow"}, func(t *testing.T, line string) {
		b := newBucket(t)
		f := newFleet(t, b.sharedJournal, modern)
		answer := make(chan struct{})
		f.server.On("work", func(r *request) {
			r.Until(answer)
			r.Serve()
		})
		sender := f.runner().start("call", "work", "--key", "k").until("it has sent", func() bool { return f.server.Count("work") > 0 })
		p := f.runner().start(words(line)...)
		p.until("it watches the sender", b.pollingBegins())
		b.status.Store(http.StatusServiceUnavailable)
		p.untilItSays("retrying for up to")
		b.status.Store(0)
		close(answer)
		sender.wait().ends(0)
		p.wait().exits(0).says("s3://bucket/ci is unavailable")
		wantSubmissions(t, f.server, 1)
	})
}

func TestABatchTellsOfAnOutageBeforeARowIsSent(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("echo", func(r *request) {
		s.On("echo", mcptest.Status(http.StatusTooManyRequests, ""))
		r.Serve()
	})
	p := m.fed(numberedRows(2)).start(words("batch - --tool echo --concurrency 1")...).untilItSays("retrying for up to")
	s.On("echo", nil)
	p.wait().exits(0).count(2)
	wantSubmissions(t, s, 2)
}
