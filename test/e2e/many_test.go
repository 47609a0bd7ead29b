//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

func TestManyServersAndKindsEachPrintedAsItEnds(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var tasks []*mcptest.Task
	args := []string{"wait"}
	for _, c := range styles {
		s := mcptest.Start(t, c)
		args = append(args, m.submit("hold", "-s", s.URL))
		tasks = append(tasks, only(t, s))
	}
	p := m.start(args...)
	for _, task := range slices.Backward(tasks) {
		task.Finish()
		p.until("it prints "+task.ID, func() bool { return strings.Contains(p.stdout.String(), task.ID) })
	}
	p.wait().exits(0).count(len(tasks))
}

// taskEndingIn returns the id of a task, on a server of its own, whose wait ends with the code.
func taskEndingIn(t *testing.T, m machine, code int) string {
	s := mcptest.Start(t, modern)
	name := cmp.Or(map[int]string{0: "work", exitFailed: "fail", exitInput: "ask"}[code], "hold")
	id := m.submit(name, "-s", s.URL)
	switch code {
	case exitCancelled:
		only(t, s).Cancel()
	case exitNotFound:
		only(t, s).Expire()
	case exitAuth:
		s.On("*", mcptest.Status(401, ""))
	case exitUnreachable:
		s.On("*", mcptest.Drop)
	}
	return id
}

func TestManyExitWithTheGravestCode(t *testing.T) {
	order := []int{exitFailed, exitCancelled, exitNotFound, exitAuth, exitUnreachable, exitInput, exitTimeout, 0}
	pairs := map[string][]int{}
	for i := range len(order) - 1 {
		pairs[fmt.Sprintf("%d over %d", order[i], order[i+1])] = order[i : i+2]
	}
	each(t, pairs, func(t *testing.T, pair []int) {
		m := newMachine(t)
		graver, milder := taskEndingIn(t, m, pair[0]), taskEndingIn(t, m, pair[1])
		args := []string{"wait", milder, graver, "--retry-for", "1s"}
		if slices.Contains(pair, exitTimeout) {
			args = append(args, "--timeout", roomy(4).String())
		}
		o := m.run(args...).exits(pair[0])
		o.find(`{"id":%q}`, graver).has(endings[pair[0]])
		o.find(`{"id":%q}`, milder).has(endings[pair[1]])
	})
}

func TestManyOutputFailureRanksBetweenUnreachableAndInput(t *testing.T) {
	each(t, map[string][2]int{"5 over 9": {exitUnreachable, exitUnreachable}, "9 over 3": {exitInput, exitOutput}}, func(t *testing.T, tt [2]int) {
		m := newMachine(t)
		m.run("wait", taskEndingIn(t, m, 0), taskEndingIn(t, m, tt[0]), "--retry-for", "1s",
			"--jq", `if .ok then error("unprintable") else .id end`).exits(tt[1])
	})
}

func TestManyStopEarly(t *testing.T) {
	type stop struct {
		flag string
		code int
	}
	each(t, map[string]stop{
		"--any on a success":      {"--any", 0},
		"--any on a failure":      {"--any", exitFailed},
		"--fail-fast":             {"--fail-fast", exitFailed},
		"--fail-fast on a cancel": {"--fail-fast", exitCancelled},
	}, func(t *testing.T, tt stop) {
		s, m := setup(t, legacy)
		held, ender := m.submit("hold"), taskEndingIn(t, m, tt.code)
		m.on("").run("wait", held, ender, tt.flag).exits(tt.code).find(`{"id":%q}`, ender).has(endings[tt.code])
		if status := only(t, s).Status(); status != "working" {
			t.Errorf("the other task is %s, want it left working", status)
		}
	})
}

func TestManyFailFastGoesOnAfterASuccessAndCanCancelTheRest(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	good, bad, rest := m.submit("work"), m.submit("hold"), m.submit("hold")
	p := m.start("wait", good, bad, rest, "--fail-fast", "--cancel-on-exit")
	p.until("the first has ended", func() bool { return strings.Contains(p.stdout.String(), good) })
	s.Submissions()[1].Expire()
	p.wait().exits(exitNotFound)
	if status := s.Submissions()[2].Status(); status != "cancelled" {
		t.Errorf("the last task is %s, want it cancelled", status)
	}
}

func TestManyDeadServerHoldsUpNoOther(t *testing.T) {
	each(t, map[string]handler{"resets": mcptest.Drop, "stalls": mcptest.Stall}, func(t *testing.T, death handler) {
		dead, m := setup(t, modern)
		handles := heldTasks(m, 40)
		dead.On("*", death)
		live := taskEndingIn(t, m, 0)
		p := m.on("").fed(handles+live+"\n").start("wait", "-", "--request-timeout", "10m")
		p.until("the live server's task is printed", func() bool { return strings.Contains(p.stdout.String(), live) })
		p.signal(syscall.SIGINT).wait().exits(exitSIGINT).count(41)
	})
}

// heldTasks starts n tasks that do not end, and returns their ids, one to a line.
func heldTasks(m machine, n int) string {
	m.t.Helper()
	var ids strings.Builder
	for range n {
		fmt.Fprintln(&ids, m.submit("hold"))
	}
	return ids.String()
}

func TestManyBlockingCallsStarveNoPoll(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	handles := heldTasks(m, 40)
	quick := m.submit("work")
	s.On("jobs_wait", func(r *request) {
		if r.TaskID() != quick {
			r.Stall()
		}
		r.Serve()
	})
	m.fed(handles+quick+"\n").run("wait", "-", "--any").exits(0).find(`{"id":%q, "ok":true}`, quick)
}

func TestMany429SlowsEverythingBoundForThatServer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "work", Looks: 30})
	args := []string{"wait", m.submit("work"), m.submit("work"), m.submit("work")}
	s.On("tasks/get", mcptest.Script(mcptest.Status(429, "", "Retry-After", "3")))
	m.run(args...).exits(0).count(3)

	// Polls may go out before the 429 is read, but then all must pause together.
	var longest time.Duration
	seen := s.Requests("tasks/get")
	for i := range len(seen) - 1 {
		longest = max(longest, seen[i+1].Time.Sub(seen[i].Time))
	}
	if longest < 1800*time.Millisecond {
		t.Errorf("the longest pause was %v, want most of the 3s asked for", longest)
	}
}

func TestManyConcurrencyBoundsRequests(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	args := words("wait --concurrency 2")
	for range 6 {
		args = append(args, m.submit("work"))
	}
	var open atomic.Int64
	s.On("tasks/get", func(r *request) {
		if n := open.Add(1); n > 2 {
			t.Errorf("%d polls at once", n)
		}
		time.Sleep(30 * time.Millisecond)
		open.Add(-1)
		r.Serve()
	})
	m.run(args...).exits(0).count(6)
}

func TestManyCancelOnExitReachesWorkWhoseTurnHadNotCome(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	failed := m.run("call", "fail").ends(exitFailed)
	m.fed(failed.line() + heldTasks(m, 10)).run(words("wait - --fail-fast --cancel-on-exit --concurrency 1")...).exits(exitFailed)
	wantRequests(t, s, "tasks/cancel", 10)
}

func TestManyStoredResultWaitsForNoServer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	done, held := m.run("call", "work").ends(0).id(), m.submit("hold")
	s.On("tasks/get", mcptest.Stall)
	m.run("wait", held, done, "--concurrency", "1", "--timeout", roomy(1).String()).exits(exitTimeout).find(`{"id":%q, "result":"*", "error":null}`, done)
}
