//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

func apiError(code string, status int) handler {
	return mcptest.Reply(mcptest.JobError(code, "the API says "+code, status))
}

// idempotencyKeys counts the different keys that a tool was sent.
func idempotencyKeys(s *server, tool string) int {
	keys := map[any]bool{}
	for _, r := range s.Requests(tool) {
		keys[r.Arguments()["idempotency_key"]] = true
	}
	return len(keys)
}

var lostReplies = map[string]handler{
	"a broken connection": mcptest.Reply(mcptest.JobError("unexpected_error", "fetch failed", 0)),
	"a 504":               apiError("api_error", 504),
	"half a body":         mcptest.Reply(mcptest.Text(`{"raw":"{\"data\":{\"jo","agent":{"safe":true}}`)),
}

func TestSumeLostCreateIsSentAgainUnderItsKey(t *testing.T) {
	each(t, lostReplies, func(t *testing.T, lost handler) {
		for _, command := range []string{"jobs run paid", "call paid --key k"} {
			s, m := setup(t, jobs)
			s.On("paid", mcptest.First(2, mcptest.AfterActing(lost)))
			m.run(words(command)...).ends(0).has(`{"id":%q}`, only(t, s).ID)
		}
	})
}

func TestSumeCreateThatStaysUnclearIsPaidOnce(t *testing.T) {
	each(t, map[string]handler{
		"the same again": mcptest.AfterActing(apiError("api_error", 504)),
		"then refused":   apiError("insufficient_funds", 402),
		"then denied":    apiError("unauthorized", 401),
	}, func(t *testing.T, later handler) {
		s, m := setup(t, jobs)
		var sent atomic.Bool
		s.On("paid", func(r *request) {
			if sent.Swap(true) {
				later(r)
			} else {
				mcptest.AfterActing(apiError("api_error", 504))(r)
			}
		})
		m.run(words("jobs run paid --key k")...).ends(exitUnknown)
		s.On("paid", nil)
		m.run(words("jobs run paid --key k --retry-failed")...).ends(0).has(`{"id":%q}`, only(t, s).ID)
	})
}

func TestSumeUnclearCreateWithoutAKeyIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("work", mcptest.AfterActing(apiError("api_error", 504)))
	m.run(words("jobs run work --key k")...).ends(exitUnknown)
	m.run(words("jobs run work --key k --retry-failed")...).ends(exitUnknown)
	wantRequests(t, s, "work", 1)
}

func TestSumeFullQueueIsWaitedOut(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.On("paid", mcptest.First(4, apiError("queue_full", 429)))
	m.run(words("jobs run paid")...).ends(0)
	if only(t, s); idempotencyKeys(s, "paid") != 1 {
		t.Error("the idempotency key changed")
	}

	s.On("paid", apiError("queue_full", 429))
	m.run(words("jobs run paid --key k --retry-for 1")...).exits(exitUnreachable).says("queue_full")
	s.On("paid", nil)
	m.run(words("jobs run paid --key k")...).ends(0).has(`{"replayed":null}`)
}

func TestSumeFullQueueInABatch(t *testing.T) {
	t.Parallel()
	const rows, refusals = 30, 45
	s, m := setup(t, jobs)
	s.On("paid", mcptest.First(refusals, apiError("queue_full", 429)))
	var input strings.Builder
	for i := range rows {
		fmt.Fprintf(&input, `{"tool":"paid","arguments":{"n":%d}}`+"\n", i)
	}
	m.fed(input.String()).run(words("batch - --jobs --key b --concurrency 30")...).exits(0).count(rows)
	wantSubmissions(t, s, rows)
	if n := idempotencyKeys(s, "paid"); n != rows {
		t.Errorf("%d idempotency keys for %d rows", n, rows)
	}
}

func TestSumeRefusedCredentialsFreeTheKey(t *testing.T) {
	each(t, map[string]int{"401": 401, "403": 403}, func(t *testing.T, status int) {
		s, m := setup(t, jobs)
		s.On("paid", mcptest.First(1, apiError("unauthorized", status)))
		m.run(words("jobs run paid --key k")...).exits(exitAuth)
		m.run(words("jobs run paid --key k")...).ends(0).has(`{"replayed":null}`)
	})
}

func TestSumeRetryFailedChangesTheKeyOnlyAfterAFailedJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.Add(tool{Name: "paid", Idempotent: true, Error: &mcptest.Error{Message: "no face"}})
	s.On("paid", mcptest.First(1, apiError("insufficient_funds", 402)))
	for i, want := range []int{1, 1, 2} { // after a refusal, a first job and a second
		m.run(words("jobs run paid --key k --retry-failed")...).ends(exitFailed)
		if got := idempotencyKeys(s, "paid"); got != want {
			t.Errorf("run %d: %d idempotency keys, want %d", i+1, got, want)
		}
	}
}

func TestSumeTroubleWithTheResultIsNoFailure(t *testing.T) {
	each(t, map[string]handler{
		"a 522": apiError("api_error", 522), "a broken connection": lostReplies["a broken connection"], "half a body": lostReplies["half a body"],
		"a 400": apiError("invalid_request", 400), "a 404": apiError("not_found", 404),
	}, func(t *testing.T, fault handler) {
		s, m := setup(t, jobs)
		s.On("jobs_result", fault)
		r := m.run(words("jobs run paid --key k --retry-for 3")...).exits(exitUnreachable, exitUnknown).record()
		if r.fields["status"] == "failed" {
			t.Errorf("the job is called failed: %s", r.line())
		}
		s.On("jobs_result", nil)
		m.run(words("jobs run paid --key k --retry-failed")...).ends(0).has(`{"id":%q}`, only(t, s).ID)
	})
}

func TestSumeSavesThePublicLinks(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	public := object{"url": s.Route("/a.png", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "pixels") }))}
	s.Add(tool{Name: "whole", Result: object{"artifacts": []any{public}}}, tool{Name: "partly", Result: object{"artifacts": []any{public, object{}}}})
	wantSaved(t, m, m.run(words("jobs run whole --save out")...).ends(0), "out", "pixels")
	m.run(words("jobs run partly --save more")...).exits(exitOutput).says("link").record().has(`{"status":"completed"}`)
	m.run(words("jobs run partly")...).ends(0)
}

func TestSumeListIsWholeOrWarns(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	s.Add(tool{Name: "quick"})
	submit := func(n int) {
		m.fed(strings.Repeat(`{"tool":"quick"}`+"\n", n)).run(words("batch - --jobs")...).exits(0)
	}
	submit(35)
	m.run("jobs", "list").exits(0).hides("incomplete").count(35)
	submit(70)
	m.run("jobs", "list").exits(0).says("warning", "incomplete").count(100)
}

func TestSumeCancelIsTriedAgain(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	id := m.submit("hold")
	s.On("jobs_cancel", apiError("job_generation_already_started", 409))
	m.run("jobs", "cancel", id).exits(exitFailed).says("not cancelled")
	wantRequests(t, s, "jobs_cancel", 1)
	s.On("jobs_cancel", mcptest.First(1, apiError("api_error", 503)))
	m.run("jobs", "cancel", id).exits(0).record().has(`{"status":"cancelled"}`)
}
