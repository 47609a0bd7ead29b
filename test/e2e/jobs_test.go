//go:build unix

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"mcptask/internal/mcptest"
)

func TestJobsWaitsInSlicesAndCreatesOnce(t *testing.T) {
	each(t, map[string]string{"jobs run": "jobs run", "call": "call", "as a task": "call --as-task --wait"}, func(t *testing.T, command string) {
		s, m := setup(t, jobs)
		s.Add(tool{Name: "paid", Idempotent: true, Looks: 4})
		records := m.run(words(command + " paid max_spend_usd=1.5")...).exits(0).records()
		job := only(t, s)
		records[len(records)-1].has(endings[0]).has(`{"id":%q, "kind":"job"}`, job.ID).mentions(`"max_spend_usd":1.5`, "data")
		wantRequests(t, s, "paid", 1)
		wantRequests(t, s, "jobs_result", 1)
		for _, r := range wantRequests(t, s, "jobs_wait", 5) {
			if r.TaskID() != job.ID {
				t.Errorf("waited for %q, want %q", r.TaskID(), job.ID)
			}
		}
	})
}

func TestJobsFailedJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	m.run("jobs", "run", "fail").ends(exitFailed).has(`{"status":"failed"}`).mentions("the work blew up")
	only(t, s)
}

func TestJobsLostSliceIsCalledAgain(t *testing.T) {
	each(t, map[string]handler{
		"dropped":           mcptest.AfterActing(mcptest.Drop),
		"a gateway timeout": mcptest.Status(504, proxyPage),
		"a request timeout": mcptest.Refuse(-32001, "Request timed out"),
		"a retryable error": mcptest.Reply(mcptest.JobError("rate_limited", "Slow down", 429)),
	}, func(t *testing.T, fault handler) {
		s, m := setup(t, jobs)
		s.On("jobs_wait", mcptest.First(2, fault))
		s.On("jobs_result", mcptest.First(1, fault))
		m.run("jobs", "run", "work").ends(0).mentions("arguments", "data")
		wantRequests(t, s, "work", 1)
	})
}

func TestJobsRefusedCreateIsNoJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("paid", mcptest.Reply(mcptest.JobError("insufficient_credits", "Top up first", 402)))
	m.run("jobs", "run", "paid").ends(exitFailed).mentions("Top up first")
	wantRequests(t, s, "tools/call", 1)
}

func TestJobsUnknownStatusWordIsNoSuccess(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	onPolls(s, mcptest.Reply(mcptest.Text(`{"status":"QUARANTINED","terminal":true,"timed_out":false}`)))
	m.run("jobs", "run", "work", "--timeout", roomy(5).String()).exits(exitFailed, exitUnknown, exitTimeout).record().has(`{"ok":false}`)
	only(t, s)
}

func TestJobsDryRun(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	m.run(words("jobs run paid --dry-run --key k")...).exits(0).record().has(`{"data":{"would_submit":false, "preview":"*"}}`)
	m.run(words("jobs run work --dry-run")...).refuses("dry")
	wantRequests(t, s, "tools/call", 1)
	wantSubmissions(t, s, 0)

	m.run(words("jobs run paid --key k")...).ends(0).has(`{"replayed":null}`)
	wantJSON(t, only(t, s).Arguments, `{"dry_run":null, "idempotency_key":"*"}`)
}

func TestJobsMadeElsewhere(t *testing.T) {
	each(t, map[string][2]string{
		"jobs wait":   {"jobs wait", `{"status":"completed", "ok":true, "result":"*"}`},
		"wait":        {"wait", `{"status":"completed", "ok":true}`},
		"jobs get":    {"jobs get", `{"status":"working"}`},
		"jobs status": {"jobs status", `{"status":"working", "statusMessage":"*"}`},
		"jobs events": {"jobs events", `{"data":{"data":{"events":[{"type":"job.queued"}]}}}`},
		"jobs cancel": {"jobs cancel", `{"status":"cancelled"}`},
	}, func(t *testing.T, tt [2]string) {
		s, m := setup(t, jobs)
		id := m.run(words("jobs run work --no-wait")...).exits(0).record().has(`{"status":"working"}`).id()
		newMachine(t).on(s.URL).run(append(words(tt[0]), id)...).exits(0).record().has(`{"id":%q, "kind":"job"}`, id).has(tt[1])
		only(t, s)
	})
}

func TestJobsResult(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	id := m.submit("hold", "a=b")
	only(t, s).Finish()
	newMachine(t).on(s.URL).run("jobs", "result", id).ends(0).mentions(`"a":"b"`, "data")
	m.run("jobs", "wait", "job_unknown").ends(exitNotFound)
}

func TestJobsCancelSendsAnIdempotencyKey(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	id := m.submit("hold")
	m.run("jobs", "cancel", id).exits(0)
	wantJSON(t, wantRequests(t, s, "jobs_cancel", 1)[0].Arguments(), fmt.Sprintf(`{"job_id":%q, "idempotency_key":"*"}`, id))
}

func TestJobsCreateKilledMidwayMakesOneJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("paid", mcptest.Script(mcptest.AfterActing(mcptest.Stall)))
	args := words("jobs run paid prompt=cat --key k")
	m.start(args...).until("the job exists", func() bool { return len(s.Submissions()) > 0 }).signal(syscall.SIGKILL).wait()
	m.run(args...).ends(0).has(`{"id":%q}`, only(t, s).ID)
}

func TestJobsTwoMachinesMakeOneJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	args := words("jobs run paid prompt=cat --key k")
	for _, p := range []*process{m.start(args...), newMachine(t).on(s.URL).start(args...)} {
		p.wait().ends(0).has(`{"id":%q}`, only(t, s).ID)
	}
}

func TestJobsProfileCanBePrintedAndPassedBack(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	m.run("jobs", "run", "work", "--profile", m.write("bad.json", `{"id": `)).refuses("bad.json")
	m.run("jobs", "run", "work", "--profile", "no-such-profile").refuses("no-such-profile")
	profile := m.write("profile.json", m.run("jobs", "profile").exits(0).stdout)
	m.run("jobs", "run", "work", "--profile", profile).ends(0).has(`{"kind":"job"}`)
	only(t, s)
}

func TestJobsWithNothingToPollIsRefusedBeforeSubmitting(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("tools/list", mcptest.Reply(mcptest.Parse(`{"tools":[{"name":"work","inputSchema":{"type":"object"}}]}`)))
	m.run("jobs", "run", "work").refuses("profile")
	wantSubmissions(t, s, 0)
}

func TestJobIDIsOnTheGivenServerEvenIfTheJournalHasItForAnother(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	id := m.run("jobs", "run", "work").ends(0).id()
	m.on(mcptest.Start(t, jobs).URL).run("jobs", "wait", id).ends(exitNotFound)
	only(t, s)
}
