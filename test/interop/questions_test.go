//go:build interop

package interop

import "testing"

func parked(asks containing) fields {
	return fields{"status": "input_required", "ok": false, "error.kind": "input_required", "inputRequests": asks}
}

func TestAnswerGivenInAdvance(t *testing.T) {
	onServers(t, httpAndStdio, always, func(_ *testing.T, tr trial) {
		q := tr.question
		tr.run(exitOK, q.on(tr.server, q.answer)...).has(succeeded(q.call), fields{"kind": "task"})
	})
}

func TestParkThenUpdate(t *testing.T) {
	onServers(t, httpAndStdio, always, func(_ *testing.T, tr trial) {
		q := tr.question
		id := tr.run(exitAsks, q.on(tr.server, "")...).has(parked(q.asks))
		tr.run(exitAsks, "wait", id).has(parked(q.asks))
		tr.run(exitOK, words("update", id, q.answer)...).has(fields{"id": id})
		tr.run(exitOK, "wait", id).has(succeeded(q.call), fields{"id": id})
	})
}

func TestParkThenDecline(t *testing.T) {
	onServers(t, httpAndStdio, always, func(_ *testing.T, tr trial) {
		q := tr.question
		id := tr.run(exitAsks, q.on(tr.server, "")...).has(parked(q.asks))
		tr.run(exitOK, "update", id, "--decline", "--wait").has(fields{"status": "completed", "data": q.declined})
	})
}

func TestParkThenUpdateOnAnotherMachine(t *testing.T) {
	onServers(t, httpOnly, always, func(t *testing.T, tr trial) {
		q := tr.question
		out := tr.run(exitAsks, q.on(tr.server, "")...)
		id := out.has(parked(q.asks))
		newMachine(t).pipe(out.text, exitOK, words("update - --wait", q.answer)...).has(succeeded(q.call), fields{"id": id})
	})
}

func TestDetachThenAnswer(t *testing.T) {
	offers := func(s taskServer) bool { return s.lateQuestion.line != "" }
	onServers(t, httpAndStdio, offers, func(_ *testing.T, tr trial) {
		q := tr.lateQuestion
		id, _ := tr.detach(q.call)
		tr.run(exitOK, words("wait", id, q.answer)...).has(succeeded(q.call), fields{"id": id})
	})
}

func TestTwoQuestionsOneAnswer(t *testing.T) {
	onServers(t, httpAndStdio, isModern, func(_ *testing.T, tr trial) {
		id := tr.run(exitAsks, "call", "ask_two", "--answer", "name=Ada", "-s", tr.server).
			has(parked("Proceed?"), fields{"inputRequests.name": nil})
		tr.run(exitOK, "update", id, "--answer", "ok=true", "--wait").
			has(fields{"data.name.content.name": "Ada", "data.ok.content.ok": true})
	})
}

func TestQuestionBeforeTheTaskExists(t *testing.T) {
	onServers(t, httpAndStdio, isModern, func(_ *testing.T, tr trial) {
		c := call{"ask_then_task", `{"ms":300}`}
		tr.run(exitOK, c.on(tr.server, "--answer ok=true")...).has(succeeded(c), fields{"kind": "task"})

		id := tr.run(exitAsks, c.on(tr.server, "")...).has(parked("Start the job?"))
		tr.run(exitOK, "update", id, "--answer", "ok=true", "--wait").has(succeeded(c))
	})
}
