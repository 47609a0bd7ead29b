package mcptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// This file answers in the shapes of Sume's own server (sumelabs/cli at 3ef41cb).
// It spells the tools' names with underscores, as hosts that forbid dots do.

func jobTools() []any {
	schemas := map[string]string{
		"jobs_list":   `"limit":{"type":"integer","default":20,"minimum":1,"maximum":100}`,
		"jobs_wait":   `"timeout_seconds":{"type":"number","default":300,"minimum":0,"maximum":600}`,
		"jobs_cancel": `"idempotency_key":{"type":"string"}`,
	}
	var tools []any
	for _, name := range []string{"jobs_list", "jobs_cancel", "jobs_wait", "jobs_status", "jobs_result", "jobs_get", "jobs_events"} {
		properties := Parse("{" + schemas[name] + "}")
		schema := Object{"type": "object", "properties": properties}
		if name != "jobs_list" {
			properties["job_id"], schema["required"] = Object{"type": "string"}, []string{"job_id"}
		}
		tools = append(tools, Object{"name": name, "inputSchema": schema})
	}
	return tools
}

// jobs serves the tools of a server in Sume's shape. The caller holds the lock.
func (s *Server) jobs(r *Request) (Object, *Error) {
	switch {
	case r.ID == nil:
		return nil, nil
	case strings.HasPrefix(r.Method, "tasks/") || r.Params["task"] != nil:
		return nil, s.violation(CodeNoMethod, "%s uses tasks, which the server did not declare", r.Method)
	case r.Method != "tools/call":
		return nil, &Error{Code: CodeNoMethod, Message: "Method not found"}
	case r.Tool() == "jobs_list":
		return s.listJobs(r), nil
	case strings.HasPrefix(r.Tool(), "jobs_"):
		return s.followJob(r), nil
	}
	tool, err := s.findTool(r)
	switch {
	case err != nil:
		return nil, err
	case tool.Plain:
		return s.await(r, s.submit(r, tool))
	case tool.Idempotent && r.Arguments()["dry_run"] == true:
		return Text(withAgentNote(Parse(`{"would_submit":false,"preview":{"data":{"admission":{"would_accept":true},"usage":{"billable_amount_usd_micros":250000}}}}`))), nil
	}
	t := s.submit(r, tool)
	return jobReply(Object{
		"job": Object{"id": t.ID, "status": "queued"}, "status_url": "[redacted]", "terminal": false,
		"next_poll_after_seconds": r.config.Poll.Seconds(),
	}), nil
}

func (s *Server) followJob(r *Request) Object {
	t, err := s.findTask(r)
	if err != nil {
		return JobError("job_not_found", "Job not found", http.StatusNotFound)
	}
	switch r.Tool() {
	case "jobs_wait":
		t.look()
		status := t.jobStatus()
		return Text(withAgentNote(Object{
			"object": "[redacted]", "job_id": t.ID, "status": status["status"], "terminal": t.ended(), "timed_out": !t.ended(),
			"value": Object{"data": status},
		}))
	case "jobs_result":
		if t.status != completed {
			return JobError("job_not_completed", "The job has no result", http.StatusConflict)
		}
		return t.jobResult()
	case "jobs_events":
		return jobReply(Object{"job_id": t.ID, "events": []any{Object{"type": "job.queued"}}})
	case "jobs_cancel":
		if digString(r.Arguments(), "idempotency_key") == "" {
			return JobError("invalid_request", s.violation(0, "jobs_cancel came without idempotency_key").Message, http.StatusBadRequest)
		}
		t.become(cancelled)
	default:
		t.look()
	}
	return jobReply(t.jobStatus())
}

// listJobs gives the newest jobs, and no cursor.
func (s *Server) listJobs(r *Request) Object {
	given, _ := r.Arguments()["limit"].(json.Number)
	limit, _ := cmp.Or(given, "20").Int64()
	jobs := []any{}
	for _, t := range slices.Backward(s.tasks[max(len(s.tasks)-int(limit), 0):]) {
		jobs = append(jobs, t.jobStatus()["job"])
	}
	return jobReply(Object{"jobs": jobs})
}

// jobResult hides the artifacts' links, and repeats them in a summary.
func (t *Task) jobResult() Object {
	result := maps.Clone(t.tool.Result)
	if result == nil {
		result = t.report()
	}
	reply := Object{"data": Object{"job_id": t.ID, "status": "COMPLETED", "result": result}}
	artifacts, _ := result["artifacts"].([]any)
	var hidden, summary []any
	for i, v := range artifacts {
		artifact := maps.Clone(v.(Object))
		kind := fmt.Sprint("file_", i)
		summary = append(summary, Object{"kind": kind, "content_type": artifact["content_type"], "public_url": artifact["url"]})
		artifact["kind"], artifact["url"] = kind, "[redacted]"
		hidden = append(hidden, artifact)
	}
	if hidden != nil {
		result["artifacts"], reply["avatar_summary"] = hidden, Object{"artifacts": summary, "job_id": t.ID}
	}
	return Text(withAgentNote(reply))
}

func (t *Task) jobStatus() Object {
	status, own := "IN_PROGRESS", "processing"
	var failure any
	switch t.status {
	case completed:
		status, own = "COMPLETED", "completed"
	case cancelled:
		status, own = "CANCELED", "canceled"
	case failed:
		status, own, failure = "FAILED", "failed", Object{"code": "job_failed", "message": t.tool.Error.Message}
	}
	return Object{
		"job_id": t.ID, "status": status, "sume_status": own, "terminal": t.ended(),
		"next_poll_after_seconds": t.server.config.Poll.Seconds(),
		"job":                     Object{"id": t.ID, "status": own, "error": failure},
	}
}

func jobReply(data Object) Object { return Text(withAgentNote(Object{"data": data})) }

func withAgentNote(reply Object) string {
	reply["agent"] = Object{"safe": true, "next_steps": []string{"If terminal is false, ask again."}}
	return Encode(reply)
}

// JobError returns a job tool's error reply, with the HTTP status of the API behind it.
// The status 0 stands for a broken connection, of which the reply has none.
func JobError(code, message string, status int) Object {
	fields := Object{"code": code, "message": message}
	if status != 0 {
		fields["status"] = status
	}
	return ErrorText(withAgentNote(Object{"error": fields}))
}
