//go:build unix && interop

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"mcptask/internal/mcptest"
)

const releaseCommit = "6bcaf0f0040333aa7bfa6679287ce5111449d6e6"

// buildRelease builds the last release from this repository's history.
func buildRelease(t *testing.T) string {
	if exec.Command("git", "cat-file", "-e", releaseCommit).Run() != nil {
		t.Skipf("this clone lacks the release's commit; get it with: git fetch origin %s", releaseCommit)
	}
	dir := t.TempDir()
	const script = `git -C ../.. archive "$0" | tar -x -C "$1" && go build -C "$1" -o mcptask ./cmd/mcptask`
	if out, err := exec.Command("sh", "-c", script, releaseCommit, dir).CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v\n%s", err, out)
	}
	return filepath.Join(dir, "mcptask")
}

func TestReleasedAndNewBinaryShareAFolder(t *testing.T) {
	released := buildRelease(t)
	type pair struct{ first, second string }
	orders := map[string]pair{"released first": {released, binary}, "new first": {binary, released}}
	running := func(m machine, binary string) machine {
		m.binary = binary
		return m
	}

	t.Run("racing on one key submits once", func(t *testing.T) {
		across(t, styles, orders, func(t *testing.T, s *server, m machine, order pair) {
			const rounds, racers = 8, 4
			for round := range rounds {
				var started []*process
				for i := range racers {
					racer := running(m, []string{order.first, order.second}[i%2])
					started = append(started, racer.start("call", "work", "--key", fmt.Sprint("round-", round)))
				}
				var outcomes []*outcome
				for _, p := range started {
					outcomes = append(outcomes, p.wait())
				}
				task := wantSubmissions(t, s, round+1)[round]
				for _, o := range outcomes {
					o.ends(0).has(`{"id":%q}`, task.ID)
				}
			}
		})
	})

	t.Run("one waits while the other sends", func(t *testing.T) {
		across(t, styles, orders, func(t *testing.T, s *server, m machine, order pair) {
			answer := make(chan struct{})
			s.On("work", func(r *request) {
				select {
				case <-answer:
					r.Serve()
				case <-t.Context().Done():
				}
			})
			first := running(m, order.first).start("call", "work", "--key", "k")
			first.until("the call has come", func() bool { return s.Count("work") > 0 })
			running(m, order.second).run(words("call work --key k --timeout 1s")...).exits(exitTimeout, exitUnknown)
			second := running(m, order.second).start("call", "work", "--key", "k")
			close(answer)
			id := first.wait().ends(0).id()
			second.wait().ends(0).has(`{"id":%q, "replayed":true}`, id)
			wantRequests(t, s, "work", 1)
		})
	})

	t.Run("a killed sender's call is not repeated", func(t *testing.T) {
		across(t, eras, orders, func(t *testing.T, s *server, m machine, order pair) {
			s.On("work", mcptest.Stall)
			first := running(m, order.first).start("call", "work", "--key", "k")
			first.until("the call has come", func() bool { return s.Count("work") > 0 }).signal(syscall.SIGKILL).wait()
			running(m, order.second).run("call", "work", "--key", "k").ends(exitUnknown)
			wantRequests(t, s, "work", 1)
		})
	})
}
