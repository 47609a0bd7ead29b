package mcptest

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	relatedTask = metaPrefix + "related-task"
	pageSize    = 2
)

// legacy serves 2025-11-25, with tasks or with job tools. The caller holds the lock.
func (s *Server) legacy(r *Request) (Object, *Error) {
	if r.Method == "initialize" {
		return s.initialize(r)
	}
	if err := s.checkSession(r); err != nil {
		return nil, err
	}
	switch r.Method {
	case "notifications/initialized":
		r.session.ready = true
		return nil, nil
	case http.MethodGet:
		if r.config.Style == Jobs {
			return nil, &Error{Code: CodeInvalidRequest, Message: "Method not allowed", status: http.StatusMethodNotAllowed}
		}
		s.holdStream(r)
		return nil, nil
	case http.MethodDelete:
		return nil, s.endSession(r)
	case "response":
		return nil, s.takeAnswer(r)
	case "ping":
		return Object{}, nil
	case "tools/list":
		return s.listTools(), nil
	}
	if r.config.Style == Jobs {
		return s.jobs(r)
	}
	switch r.Method {
	case "logging/setLevel":
		return Object{}, nil
	case "tools/call":
		return s.legacyCall(r)
	case "tasks/get", "tasks/result", "tasks/cancel":
		return s.legacyTaskMethod(r)
	case "tasks/list":
		return s.legacyList(r), nil
	}
	return nil, &Error{Code: CodeNoMethod, Message: "Method not found"}
}

func (s *Server) legacyCall(r *Request) (Object, *Error) {
	tool, err := s.findTool(r)
	if err != nil {
		return nil, err
	}
	asTask, support := r.Params["task"] != nil, tool.taskSupport()
	if asTask && support == "forbidden" || !asTask && support == "required" {
		return nil, &Error{Code: CodeNoMethod, Message: "task augmentation is " + support + " for " + tool.Name}
	}
	t, c := s.submit(r, tool), r.session
	if !asTask {
		return s.await(r, t)
	}
	handle := t.legacyFields()
	if r.config.Push {
		t.watchers = append(t.watchers, func() { c.push(Notification("notifications/tasks/status", t.legacyFields())) })
	}
	if r.config.AskOnGET {
		t.askNext(c.push, true)
	}
	return Object{"task": handle}, nil
}

func (s *Server) legacyTaskMethod(r *Request) (Object, *Error) {
	t, err := s.findTask(r)
	if err != nil {
		return nil, err
	}
	switch r.Method {
	case "tasks/result":
		result, err := s.await(r, t)
		if result != nil {
			result["_meta"] = Object{relatedTask: Object{"taskId": t.ID}}
		}
		return result, err
	case "tasks/cancel":
		if t.ended() {
			return nil, &Error{Code: CodeInvalidParams, Message: "Cannot cancel task in terminal status: " + t.status}
		}
		t.become(cancelled)
	default:
		t.look()
	}
	return t.legacyFields(), nil
}

// await blocks until the work ends, asking its questions on the request's stream.
func (s *Server) await(r *Request, t *Task) (Object, *Error) {
	for t.look(); !t.ended(); t.look() {
		t.askNext(r.Send, r.Method == "tasks/result")
		if !s.pause(r) {
			return nil, nil
		}
	}
	return t.outcome()
}

// askNext sends the first unanswered question. Each is sent only once, so a client
// that parks one must keep its id.
func (t *Task) askNext(send func(Object), related bool) {
	keys := t.tool.unanswered(t.answers)
	if len(keys) == 0 {
		return
	}
	if _, sent := t.asked[keys[0]]; sent {
		return
	}
	t.asked[keys[0]] = related
	params := maps.Clone(t.tool.Ask[keys[0]])
	if related {
		params["_meta"] = Object{relatedTask: Object{"taskId": t.ID}}
	}
	send(Object{"jsonrpc": "2.0", "id": t.ID + "/" + keys[0], "method": "elicitation/create", "params": params})
}

func (s *Server) takeAnswer(r *Request) *Error {
	var id string
	_ = json.Unmarshal(r.ID, &id) // any other id answers a request that a script sent
	taskID, key, _ := strings.Cut(id, "/")
	t := s.byID[taskID]
	switch {
	case t == nil || r.Result == nil:
	case !t.visibleTo(r):
		return s.violation(CodeInvalidRequest, "an answer came in another session than its question")
	case t.asked[key] && digString(r.Result, "_meta", relatedTask, "taskId") != t.ID:
		return s.violation(CodeInvalidRequest, "an answer lacks related-task: %s", r.Body)
	default:
		response := maps.Clone(r.Result)
		delete(response, "_meta")
		t.answer(key, response)
	}
	return nil
}

func (s *Server) legacyList(r *Request) Object {
	page, next := s.page(r, digString(r.Params, "cursor"))
	tasks := []any{}
	for _, t := range page {
		tasks = append(tasks, t.legacyFields())
	}
	if next == "" {
		return Object{"tasks": tasks}
	}
	return Object{"tasks": tasks, "nextCursor": next}
}

func (s *Server) page(r *Request, cursor string) (page []*Task, next string) {
	from, _ := strconv.Atoi(cursor)
	for i := from; i < len(s.tasks); i++ {
		if len(page) == pageSize {
			return page, strconv.Itoa(i)
		}
		if s.tasks[i].visibleTo(r) {
			page = append(page, s.tasks[i])
		}
	}
	return page, ""
}

func (t *Task) legacyFields() Object {
	fields := t.fields()
	fields["ttl"], fields["pollInterval"] = time.Hour.Milliseconds(), t.server.config.Poll.Milliseconds()
	return fields
}
