//go:build unix

package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

// addTool adds a plain tool that gives the replies in turn, and then the last again.
// Its arguments are written as "id* wait:boolean", where * marks a required one.
func addTool(s *server, name, arguments string, replies ...string) {
	s.Add(tool{Name: name, Plain: true, Schema: schemaOf(arguments)})
	var calls atomic.Int64
	s.On(name, func(r *request) {
		r.Respond(mcptest.Text(replies[min(int(calls.Add(1)), len(replies))-1]), nil)
	})
}

func schemaOf(arguments string) string {
	properties, required := object{}, []string{}
	for _, argument := range words(arguments) {
		name, kind, typed := strings.Cut(argument, ":")
		name, needed := strings.CutSuffix(name, "*")
		if !typed {
			kind = "string"
		}
		if needed {
			required = append(required, name)
		}
		properties[name] = object{"type": kind}
	}
	return mcptest.Encode(object{"type": "object", "properties": properties, "required": required})
}

// jobServer has submit_job, which makes job j-42, and a status tool with the given replies.
func jobServer(t *testing.T, replies ...string) (*server, machine) {
	s, m := setup(t, legacy)
	addTool(s, "submit_job", "", `{"job_id":"j-42"}`)
	addTool(s, "get_job_status", "job_id*", replies...)
	return s, m
}

func TestInferenceAddsNoArgumentOfConsequence(t *testing.T) {
	t.Parallel()
	s, m := jobServer(t)
	addTool(s, "submit_job", "block_public_access:boolean wait_for_approval:boolean background:boolean wait:boolean", `{"job_id":"j-42"}`)
	addTool(s, "get_job_status", "job_id* block_others:boolean wait_for_approval:boolean", `{"status":"done"}`)
	m.run("jobs", "run", "submit_job").exits(0).says("wait=false", "get_job_status by job_id")
	wantJSON(t, wantRequests(t, s, "submit_job", 1)[0].Arguments(), `{"wait":false, "block_public_access":null, "wait_for_approval":null, "background":null}`)
	wantJSON(t, wantRequests(t, s, "get_job_status", 1)[0].Arguments(), `{"block_others":null, "wait_for_approval":null}`)
}

func TestInferenceFollowsTheThingThatTheLabelNames(t *testing.T) {
	each(t, map[string]string{
		"a sentence": "Retried job #901", "JSON": `{"id":901,"status":"pending","pipeline":{"id":77}}`, "a label": "Job ID: 901\nPipeline ID: 77",
	}, func(t *testing.T, created string) {
		for _, readsJobs := range []bool{true, false} {
			s, m := setup(t, legacy)
			addTool(s, "retry_pipeline_job", "project_id* job_id*", created)
			addTool(s, "get_pipeline", "project_id* pipeline_id*", `{"id":901,"status":"success"}`)
			addTool(s, "cancel_pipeline", "project_id* pipeline_id*", "Canceled")
			addTool(s, "cancel_pipeline_job", "project_id* job_id*", "Canceled")
			want := exitUnknown
			if readsJobs {
				want = exitFailed
				addTool(s, "get_pipeline_job", "project_id* job_id*", `{"id":901,"status":"running"}`, `{"id":901,"status":"failed"}`)
			}
			m.run(words("jobs run retry_pipeline_job project_id=p job_id=900 --profile infer --cancel-on-exit")...).ends(want)
			wantRequests(t, s, "get_pipeline", 0)
			wantRequests(t, s, "cancel_pipeline", 0)
		}
	})
}

func TestInferenceTakesNoStatusFromAJobsOutput(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	addTool(s, "start_process", "command*", "Process started with PID 4242")
	addTool(s, "read_process_output", "pid*:number", "Status: completed", "Process completed with exit code 3")
	m.run(words("jobs run start_process command=make --profile infer")...).exits(exitUnknown).says("mcptask poll read_process_output pid:=4242 --until")
}

func TestHalfASentenceEndsNoJob(t *testing.T) {
	each(t, map[string]string{
		"counts": "Done: 3, remaining: 7", "a stage": "Finished uploading, now transcoding", "a cause": "Job j-42 finished: out of memory",
		"a stage's word": `{"status":"DONE_UPLOADING"}`, "no failures": "Job j-42 is running: 40 done, 0 failed",
	}, func(t *testing.T, reply string) {
		s, m := jobServer(t, reply, reply, "Job j-42 was cancelled.")
		m.run(words("jobs run submit_job --interval 50ms")...).ends(exitCancelled)
		wantRequests(t, s, "get_job_status", 3)
	})
}

func TestThePlaceOfTheStatusIsStoredWithTheHandle(t *testing.T) {
	t.Parallel()
	_, m := jobServer(t, `{"data":{"state":"running"}}`, `{"status":"completed"}`, `{"data":{"state":"failed"}}`)
	id := m.run(words("jobs run submit_job --no-wait")...).exits(0).record().id()
	record := m.run("jobs", "status", id).exits(0).record().line()
	m.run("jobs", "profile", "--job", id, "--jq", ".status.state").exits(0).prints(".json.data.state\n")
	newMachine(t).fed(record).run(words("wait - --interval 50ms")...).ends(exitFailed)
}

const goldenProfile = `{"create":["submit_job"], "id":".json.job_id", "state":".json.status", "working":["warm"], "done":["golden"], "cancelled":["scrapped"],
	"status":{"tool":"get_job_status", "arguments":"{job_id: $id}"}, "cancel":{"tool":"scrap", "arguments":"{job_id: $id}"}}`

func TestAnUnreadableJobGoesOnWithAProfile(t *testing.T) {
	each(t, map[string]string{"again": "jobs run submit_job --key k", "wait": "wait --key k", "cancel": "cancel j-42"}, func(t *testing.T, command string) {
		s, m := jobServer(t, `{"status":"warm","done":true}`, `{"status":"warm","done":true}`, `{"status":"golden"}`)
		addTool(s, "scrap", "job_id*", "ok")
		m.run(words("jobs run submit_job --key k")...).exits(exitUnknown).says("mcptask poll get_job_status job_id=j-42 --until")
		want := `{"status":"completed"}`
		if command == "cancel j-42" {
			want = `{"status":"cancelled"}`
			s.On("scrap", func(r *request) {
				addTool(s, "get_job_status", "job_id*", `{"status":"scrapped"}`)
				r.Respond(mcptest.Text("ok"), nil)
			})
		}
		m.run(append(words(command), "--profile", m.write("oven.json", goldenProfile))...).exits(0).record().has(want)
		wantRequests(t, s, "submit_job", 1)
	})
}

func TestAnUnreadableJobCanBeCancelled(t *testing.T) {
	t.Parallel()
	s, m := jobServer(t, `{"status":"zorp","terminal":true}`)
	addTool(s, "cancel_job", "job_id*", "ok")
	m.run("jobs", "run", "submit_job").ends(exitUnknown)
	m.run("cancel", "j-42").exits(0, exitUnknown)
	wantRequests(t, s, "cancel_job", 1)
}

func TestAReplyWithNoIDIsReadAgainWithAProfile(t *testing.T) {
	t.Parallel()
	s, m := jobServer(t, `{"status":"golden"}`)
	addTool(s, "scrap", "job_id*", "ok")
	addTool(s, "submit_job", "", `{"slip":"j-42","answer":"a long text that is no receipt and looks like a result", "status":"completed"}`)
	run := words("jobs run submit_job --key k --profile")
	m.run(append(run, m.write("oven.json", goldenProfile))...).exits(exitUnknown).says(`"id"`, "mcptask poll")
	wantRequests(t, s, "get_job_status", 0)
	m.run(append(run, m.write("slip.json", strings.Replace(goldenProfile, ".json.job_id", ".json.slip", 1)))...).ends(0).has(`{"id":"j-42"}`)
	wantRequests(t, s, "submit_job", 1)
}

func TestOneToolCreatesPollsAndCancels(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	addTool(s, "runs", "method* id", `{"id":"r1"}`, `{"state":"cancelling"}`, `{"state":"cancelled"}`)
	profile := m.write("runs.json", `{"create":["runs"], "id":".json.id", "state":".json.state",
		"status":{"tool":"runs", "arguments":"{method: \"get\", id: $id}"}, "cancel":{"tool":"runs", "arguments":"{method: \"cancel\", id: $id}"}}`)
	m.run("jobs", "run", "runs", "method=start", "--no-wait", "--profile", profile).exits(0)
	m.run("cancel", "r1", "--profile", profile).exits(0).record().has(`{"status":"cancelled"}`)
	m.run("call", "runs", "method=get", "id=r1", "--profile", profile).ends(0).has(`{"kind":"call"}`)
	for i, r := range wantRequests(t, s, "runs", 4) {
		wantJSON(t, r.Arguments(), `{"method":"`+words("start cancel get get")[i]+`"}`)
	}
}

func TestAPollToolMayAnswerWithATask(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		addTool(s, "submit_job", "", `{"job_id":"j-42"}`)
		s.Add(tool{Name: "get_job_status", Schema: schemaOf("job_id*"), TaskSupport: "required", Looks: 2, Result: mcptest.Text(`{"status":"done"}`)},
			tool{Name: "get_job_result", Schema: schemaOf("job_id*"), TaskSupport: "required", Looks: 1, Result: mcptest.Text(`{"answer":42}`)})
		m.run("jobs", "run", "submit_job").ends(0).has(`{"id":"j-42", "kind":"job", "data":{"answer":42}}`)
		wantRequests(t, s, "get_job_status", 1)
	})
}

func TestAPollToolsFailedTaskIsNoFailedJob(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	addTool(s, "submit_job", "", `{"job_id":"j-42"}`)
	s.Add(tool{Name: "get_job_status", Schema: schemaOf("job_id*"), Error: &mcptest.Error{Code: mcptest.CodeInternal, Message: "no database"}})
	m.run(words("jobs run submit_job --retry-for 1")...).exits(exitUnreachable).says("no database").record().has(`{"status":"working"}`)
}

func TestAPollToolMayAsk(t *testing.T) {
	each(t, map[string]bool{"in its reply": true, "in its task": false}, func(t *testing.T, onCall bool) {
		s, m := setup(t, modern)
		addTool(s, "submit_job", "", `{"job_id":"j-42"}`)
		s.Add(tool{
			Name: "get_job_status", Schema: schemaOf("job_id*"), Result: mcptest.Text(`{"status":"done"}`), Plain: onCall, AskOnCall: onCall,
			Ask: map[string]object{"confirm": mcptest.Form("May I look?", "approved", "boolean")},
		})
		m.run(words("jobs run submit_job --answer approved=true")...).ends(0)
		addTool(s, "submit_job", "", `{"job_id":"j-43"}`)
		parked := m.run("jobs", "run", "submit_job").ends(exitInput).has(`{"id":"j-43"}`).line()
		newMachine(t).fed(parked).run(words("update - --answer approved=true --wait")...).ends(0)
	})
}

func TestPlainCallHintsAtJobs(t *testing.T) {
	t.Parallel()
	s, m := jobServer(t, `{"job_id":"j-42","status":"running"}`)
	addTool(s, "create_note", "", `{"note_id":"n1","status":"open"}`)
	m.run("call", "submit_job").exits(0).says("jobs run").record().has(`{"kind":"call"}`)
	wantRequests(t, s, "get_job_status", 0)
	for _, command := range []string{"call create_note", "call get_job_status job_id=j-42", "call echo"} {
		m.run(words(command)...).exits(0).hides("jobs run")
	}
}
