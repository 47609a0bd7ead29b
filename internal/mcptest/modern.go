package mcptest

import (
	"maps"
	"net/http"
	"time"
)

// The protocol versions served.
const (
	ModernVersion = "2026-07-28"
	LegacyVersion = "2025-11-25"
)

const (
	metaPrefix     = "io.modelcontextprotocol/"
	tasksExtension = metaPrefix + "tasks"
	requestState   = "opaque state: ü \"quoted\""
)

var serverInfo = Object{"name": "mcptest", "version": "1.0.0"}

// modern serves 2026-07-28. The caller holds the lock.
func (s *Server) modern(r *Request) (Object, *Error) {
	switch {
	case r.Method == http.MethodGet || r.Method == http.MethodDelete:
		return nil, &Error{Code: CodeInvalidRequest, Message: "Method not allowed", status: http.StatusMethodNotAllowed}
	case r.ID == nil:
		return nil, nil
	}
	if err := s.checkModern(r); err != nil {
		return nil, err
	}
	result, err := s.modernMethod(r)
	if result != nil && result["resultType"] == nil {
		result["resultType"] = "complete"
	}
	return result, err
}

func (s *Server) modernMethod(r *Request) (Object, *Error) {
	switch r.Method {
	case "server/discover":
		return s.cacheable(Discovery(true)), nil
	case "tools/list":
		return s.cacheable(s.listTools()), nil
	case "tools/call":
		return s.modernCall(r)
	case "tasks/get", "tasks/update", "tasks/cancel":
		return s.modernTaskMethod(r)
	case "subscriptions/listen":
		s.listen(r)
		return nil, nil
	case "tasks/list", "tasks/result":
		return nil, s.violation(CodeNoMethod, "%s does not exist in the modern era", r.Method)
	}
	return nil, &Error{Code: CodeNoMethod, Message: "Method not found", status: http.StatusNotFound}
}

// Discovery returns a result for server/discover, with or without the tasks extension.
func Discovery(tasks bool) Object {
	capabilities := Object{"tools": Object{}}
	if tasks {
		capabilities["extensions"] = Object{tasksExtension: Object{}}
	}
	return Object{
		"resultType": "complete", "supportedVersions": []string{ModernVersion}, "capabilities": capabilities,
		"_meta": Object{metaPrefix + "serverInfo": serverInfo},
	}
}

func (s *Server) cacheable(result Object) Object {
	result["ttlMs"], result["cacheScope"] = s.config.CacheTTL.Milliseconds(), "private"
	return result
}

func (s *Server) modernCall(r *Request) (Object, *Error) {
	tool, err := s.findTool(r)
	if err != nil {
		return nil, err
	}
	if err := checkParamHeaders(r, tool); err != nil {
		return nil, err
	}
	answers := digObject(r.Params, "inputResponses")
	if tool.AskOnCall {
		if answers != nil && r.Params["requestState"] != requestState {
			return nil, s.violation(CodeInvalidParams, "requestState was not echoed: %v", r.Params["requestState"])
		}
		if len(tool.unanswered(answers)) > 0 {
			return Object{
				"resultType": inputRequired, "requestState": requestState,
				"inputRequests": tool.inputRequests(tool.unanswered(nil)),
			}, nil
		}
	}
	t := s.submit(r, tool)
	maps.Copy(t.answers, answers)
	if tool.Plain {
		t.end()
		return t.outcome()
	}
	handle := t.modernFields()
	handle["resultType"] = "task"
	return handle, nil
}

func (s *Server) modernTaskMethod(r *Request) (Object, *Error) {
	t, err := s.findTask(r)
	if err != nil {
		return nil, err
	}
	switch r.Method {
	case "tasks/get":
		t.look()
		return t.modernFields(), nil
	case "tasks/update":
		for key, response := range digObject(r.Params, "inputResponses") {
			t.answer(key, response)
		}
	case "tasks/cancel":
		t.become(cancelled)
	}
	return Object{}, nil
}

// listen acknowledges a subscription, with no tasks unless the server pushes.
func (s *Server) listen(r *Request) {
	meta := Object{metaPrefix + "subscriptionId": r.ID}
	ids, _ := Dig(r.Params, "notifications", "taskIds").([]any)
	var agreed []string
	for _, id := range ids {
		id, _ := id.(string)
		t := s.byID[id]
		if t == nil || !r.config.Push {
			continue
		}
		agreed = append(agreed, id)
		t.watchers = append(t.watchers, func() {
			fields := t.modernFields()
			fields["_meta"] = meta
			r.Send(Notification("notifications/tasks", fields))
		})
	}
	filter := Object{}
	if agreed != nil {
		filter["taskIds"] = agreed
	}
	r.Send(Notification("notifications/subscriptions/acknowledged", Object{"_meta": meta, "notifications": filter}))
	s.hold(r)
}

func (t *Task) modernFields() Object {
	fields := t.fields()
	fields["ttlMs"], fields["pollIntervalMs"] = time.Hour.Milliseconds(), t.server.config.Poll.Milliseconds()
	switch t.status {
	case inputRequired:
		fields["inputRequests"] = t.tool.inputRequests(t.tool.unanswered(t.answers))
	case completed:
		fields["result"], _ = t.outcome()
	case failed:
		fields["error"] = t.tool.Error
	}
	return fields
}

// Watched reports whether a change of the task would now be pushed to a client.
func (t *Task) Watched() bool {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	return len(t.watchers) > 0 && (t.owner == nil || t.owner.stream != nil)
}
