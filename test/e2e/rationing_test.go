//go:build unix

package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"mcptask/internal/mcptest"
)

var tooMany = mcptest.Status(429, "", "Retry-After", "1")

func TestRationedBatchDropsNoRow(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	var admitting sync.Mutex
	s.On("work", func(r *request) {
		admitting.Lock()
		defer admitting.Unlock()
		if slices.ContainsFunc(s.Submissions(), func(task *mcptest.Task) bool { return task.Status() == "working" }) {
			tooMany(r)
		} else {
			r.Serve()
		}
	})
	m.fed(strings.Repeat("{}\n", 6)).run(words("batch - --tool work")...).exits(0).count(6)
	wantSubmissions(t, s, 6)
}

func TestRationedCancelOnExitIsRetried(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("tasks/cancel", mcptest.Script(tooMany))
	m.run("wait", m.submit("hold"), "--timeout", roomy(1).String(), "--cancel-on-exit").exits(exitTimeout)
	if status := only(t, s).Status(); status != "cancelled" {
		t.Errorf("the task is %s, want it cancelled", status)
	}
}

func TestRationedBatchRowThatWasNeverSentStaysSo(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("work", tooMany)
	row := m.fed("{}\n").run(words("batch - --tool work --retry-for 1")...).ends(exitUnreachable)
	m.fed(row.line()).run("wait", "-").ends(exitUnreachable)
}
