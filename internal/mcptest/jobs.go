package mcptest

import "strings"

func jobTools() []any {
	const byID = `{"type":"object","properties":{"job_id":{"type":"string"}},"required":["job_id"]}`
	tools := []any{
		Parse(`{"name":"jobs_list","inputSchema":{"type":"object","properties":{"cursor":{"type":"string"}}}}`),
		Parse(`{"name":"jobs_cancel","inputSchema":{"type":"object","required":["job_id","idempotency_key"],
			"properties":{"job_id":{"type":"string"},"idempotency_key":{"type":"string"}}}}`),
	}
	for _, name := range []string{"jobs_wait", "jobs_status", "jobs_result", "jobs_get", "jobs_events"} {
		tools = append(tools, Object{"name": name, "inputSchema": Parse(byID)})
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
		return Text(`{"would_submit":false,"preview":{"estimated_cost_usd":0.25}}`), nil
	}
	t := s.submit(r, tool)
	return jobReply(Object{
		"request_id": t.ID, "job": Object{"id": t.ID, "status": "queued"},
		"next_poll_after_seconds": r.config.Poll.Seconds(),
	}), nil
}

func (s *Server) followJob(r *Request) Object {
	t, err := s.findTask(r)
	if err != nil {
		return JobError("not_found", "Job not found", false)
	}
	switch r.Tool() {
	case "jobs_wait":
		t.look()
		status := t.jobStatus()
		return Text(Encode(Object{
			"job_id": t.ID, "status": status["status"], "terminal": t.ended(), "timed_out": !t.ended(),
			"value": Object{"data": status},
		}))
	case "jobs_result":
		if t.status != completed {
			return JobError("result_not_ready", "The job has no result", false)
		}
		result := t.tool.Result
		if result == nil {
			result = t.report()
		}
		return jobReply(Object{"job_id": t.ID, "status": "COMPLETED", "result": result})
	case "jobs_events":
		return jobReply(Object{"job_id": t.ID, "events": []any{Object{"type": "job.queued"}}})
	case "jobs_cancel":
		if digString(r.Arguments(), "idempotency_key") == "" {
			return JobError("invalid_request", s.violation(0, "jobs_cancel came without idempotency_key").Message, false)
		}
		t.become(cancelled)
	default:
		t.look()
	}
	return jobReply(t.jobStatus())
}

func (s *Server) listJobs(r *Request) Object {
	page, next := s.page(r, digString(r.Arguments(), "cursor"))
	jobs := []any{}
	for _, t := range page {
		jobs = append(jobs, t.jobStatus()["job"])
	}
	data := Object{"jobs": jobs, "next_cursor": nil}
	if next != "" {
		data["next_cursor"] = next
	}
	return jobReply(data)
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
		"job_id": t.ID, "status": status, "sume_status": own, "terminal": t.ended(), "result_ready": t.status == completed,
		"next_poll_after_seconds": t.server.config.Poll.Seconds(),
		"job":                     Object{"id": t.ID, "status": own, "error": failure},
	}
}

func jobReply(data Object) Object { return Text(Encode(Object{"data": data})) }

// JobError returns a job tool's error reply. Its request_id is not a job's id.
func JobError(code, message string, retryable bool) Object {
	return ErrorText(Encode(Object{"error": Object{
		"code": code, "message": message, "request_id": "req_not_a_job", "retryable": retryable,
	}}))
}
