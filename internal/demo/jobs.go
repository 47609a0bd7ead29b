package demo

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"
)

const (
	waitSlice = time.Second // the longest that jobs_wait holds
	priceUSD  = 0.25        // what every job pretends to cost

	defaultLimit, maxLimit = 20, 100 // of jobs_list, which has no cursor
)

var (
	createTypes = map[string]string{"idempotency_key": "string", "max_spend_usd": "number", "dry_run": "boolean"}
	jobIDType   = map[string]string{"job_id": "string"}
	jobIDName   = []string{"job_id"}
)

var jobTools = []tool{
	{name: "jobs_wait", description: "Wait briefly for a job. If it is not done, call again.", types: jobIDType, required: jobIDName},
	{name: "jobs_status", description: "Read a job's status.", types: jobIDType, required: jobIDName},
	{name: "jobs_result", description: "Read a completed job's result.", types: jobIDType, required: jobIDName},
	{name: "jobs_get", description: "Read a job.", types: jobIDType, required: jobIDName},
	{name: "jobs_events", description: "Read a job's history.", types: jobIDType, required: jobIDName},
	{name: "jobs_list", description: "List the newest jobs.", types: map[string]string{"limit": "integer"}},
	{
		name: "jobs_cancel", description: "Cancel a job.",
		types:    map[string]string{"job_id": "string", "idempotency_key": "string"},
		required: jobIDName,
	},
}

// handleJobs serves a server with no tasks, whose tools create and follow jobs as Sume's do.
func (s *Server) handleJobs(ctx context.Context, req *request) (any, *rpcError) {
	switch req.Method {
	case "initialize":
		return initializeResult(object{"tools": object{}}), nil
	case "ping":
		return object{}, nil
	case "tools/list":
		tools := []object{echo.describe(nil)}
		for _, t := range slowTools {
			tools = append(tools, t.describe(createTypes))
		}
		for _, t := range jobTools {
			entry := t.describe(nil)
			entry["annotations"] = object{"readOnlyHint": t.name != "jobs_cancel"}
			if limit, ok := entry["inputSchema"].(object)["properties"].(object)["limit"].(object); ok {
				limit["default"], limit["maximum"] = defaultLimit, maxLimit
			}
			tools = append(tools, entry)
		}
		return object{"tools": tools}, nil
	case "tools/call":
		switch name := req.Params.Name; {
		case name == echo.name:
			return text(req.Params.Arguments.Text), nil
		case name == "jobs_list":
			return s.listJobs(req.Params.Arguments.Limit), nil
		case slices.ContainsFunc(jobTools, func(t tool) bool { return t.name == name }):
			return s.followJob(ctx, req), nil
		}
		return s.createJob(ctx, req)
	}
	return nil, errorf(codeNoMethod, "method not found: %s", req.Method)
}

func (s *Server) createJob(ctx context.Context, req *request) (any, *rpcError) {
	plan, err := planCall(req.Params)
	args := req.Params.Arguments
	switch {
	case err != nil:
		return nil, err
	case args.DryRun:
		return jsonText(withAgentNote(object{
			"tool": req.Params.Name, "would_submit": false,
			"preview": object{"data": object{"admission": object{"would_accept": true}, "usage": object{"billable_amount_usd_micros": priceUSD * 1e6}}},
		})), nil
	case args.MaxSpendUSD != nil && *args.MaxSpendUSD < priceUSD:
		return jobError("max_spend_exceeded", "the job costs more than max_spend_usd", 0), nil
	}
	t := s.tasks.start("job_", args.IdempotencyKey, plan)
	// A job cannot ask, so the call that creates it does.
	now := s.await(ctx, req, t, nil, func(now state) bool { return now.status != inputRequired })
	if now.refused() || now.status == inputRequired {
		return jobError("not_approved", "not approved", http.StatusUnprocessableEntity), nil
	}
	return jobReply(object{
		"status_url":              "[redacted]",
		"terminal":                false,
		"job":                     object{"id": t.id, "status": "queued"},
		"next_poll_after_seconds": pollInterval.Seconds(),
	}), nil
}

// followJob serves the tools that take a job_id.
func (s *Server) followJob(ctx context.Context, req *request) *toolResult {
	args := req.Params.Arguments
	t, ok := s.tasks.byID.get(args.JobID)
	if !ok {
		return jobError("job_not_found", "job not found: "+args.JobID, http.StatusNotFound)
	}
	switch req.Params.Name {
	case "jobs_wait":
		ctx, cancel := context.WithTimeout(ctx, waitSlice)
		defer cancel()
		now := s.await(ctx, req, t, nil, state.ended)
		status := jobStatus(t, now)
		return jsonText(withAgentNote(object{
			"job_id": t.id, "status": status["status"], "terminal": now.ended(), "timed_out": !now.ended(),
			"value": object{"data": status},
		}))
	case "jobs_result":
		return jobResult(t, t.state())
	case "jobs_events":
		var events []object
		for _, then := range t.states() {
			events = append(events, object{"at": timestamp(then.at), "status": wordsFor(then).own, "message": then.message})
		}
		return jobReply(object{"job_id": t.id, "events": events})
	case "jobs_cancel":
		t.cancel()
	}
	return jobReply(jobStatus(t, t.state()))
}

func (s *Server) listJobs(limit int) *toolResult {
	jobs := []object{}
	for _, t := range s.tasks.newest(min(max(cmp.Or(limit, defaultLimit), 1), maxLimit)) {
		jobs = append(jobs, job(t, t.state()))
	}
	return jobReply(object{"jobs": jobs})
}

// newest returns up to n tasks, newest first.
func (s *store) newest(n int) []*task {
	s.mu.Lock()
	defer s.mu.Unlock()
	tasks := slices.Clone(s.all[max(len(s.all)-n, 0):])
	slices.Reverse(tasks)
	return tasks
}
