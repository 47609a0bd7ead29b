package mcptest

import (
	"crypto/rand"
	"maps"
	"time"
)

const (
	working       = "working"
	inputRequired = "input_required"
	completed     = "completed"
	failed        = "failed"
	cancelled     = "cancelled"
)

// Task is one submission, whether it is carried as a task, a job or a plain call.
type Task struct {
	ID        string
	Arguments Object

	server           *Server
	tool             Tool
	owner            *session // nil if any client may see it
	created, updated time.Time
	status           string
	looks            int
	answers          Object
	asked            map[string]bool // the legacy questions sent, and whether with related-task
	watchers         []func()
}

// submit starts work, unless its idempotency key has been seen. The caller holds the lock.
func (s *Server) submit(r *Request, tool Tool) *Task {
	key := digString(r.Arguments(), "idempotency_key")
	if t := s.byKey[key]; t != nil && tool.Idempotent {
		if t.owner != nil {
			t.owner = r.session // or the handle would be of no use to the one who gets it
		}
		return t
	}
	now := time.Now()
	t := &Task{
		ID: "task-" + rand.Text(), Arguments: r.Arguments(), server: s, tool: tool,
		created: now, updated: now, status: working, answers: Object{}, asked: map[string]bool{},
	}
	if r.config.Style == Jobs {
		t.ID = "job_" + rand.Text()
	} else if !r.config.SharedTasks {
		t.owner = r.session
	}
	s.tasks = append(s.tasks, t)
	s.byID[t.ID] = t
	if key != "" {
		s.byKey[key] = t
	}
	return t
}

// findTask returns the task that a request names. The caller holds the lock.
func (s *Server) findTask(r *Request) (*Task, *Error) {
	if t := s.byID[r.TaskID()]; t != nil && t.visibleTo(r) {
		return t, nil
	}
	return nil, &Error{Code: CodeInvalidParams, Message: "Failed to retrieve task: Task not found"}
}

// Status returns the task's status, in the words of the specification.
func (t *Task) Status() string {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	return t.status
}

// Answers returns the responses received, by the key of their question.
func (t *Task) Answers() Object {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	return maps.Clone(t.answers)
}

// Finish ends the work now, as its tool says.
func (t *Task) Finish() {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.end()
}

// Cancel cancels the work, as another client might.
func (t *Task) Cancel() {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.become(cancelled)
}

// Expire makes the server forget the task.
func (t *Task) Expire() {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	delete(t.server.byID, t.ID)
}

// The methods below are called with the server's lock held.

func (t *Task) visibleTo(r *Request) bool { return t.owner == nil || t.owner == r.session }

func (t *Task) ended() bool { return t.status != working && t.status != inputRequired }

func (t *Task) become(status string) {
	if t.ended() || t.status == status {
		return
	}
	t.status, t.updated = status, time.Now()
	for _, tell := range t.watchers {
		tell()
	}
}

func (t *Task) end() {
	if t.tool.Error != nil {
		t.become(failed)
	} else {
		t.become(completed)
	}
}

// look moves the work one step on.
func (t *Task) look() {
	switch {
	case len(t.tool.unanswered(t.answers)) > 0:
		t.become(inputRequired)
	case t.tool.Hold:
	case t.looks < t.tool.Looks:
		t.looks++
	default:
		t.end()
	}
}

func (t *Task) answer(key string, response any) {
	if t.tool.Ask[key] == nil || t.answers[key] != nil {
		return
	}
	t.answers[key] = response
	if len(t.tool.unanswered(t.answers)) == 0 {
		t.become(working)
	}
}

// outcome returns what a plain call of the ended work would have.
func (t *Task) outcome() (Object, *Error) {
	switch {
	case t.status == failed:
		return nil, t.tool.Error
	case t.status != completed:
		return nil, &Error{Code: CodeInternal, Message: "no result: the task is " + t.status}
	case t.tool.Result != nil:
		return maps.Clone(t.tool.Result), nil
	}
	result := Text("done")
	result["structuredContent"] = t.report()
	return result, nil
}

func (t *Task) report() Object {
	return Object{"arguments": t.Arguments, "answers": maps.Clone(t.answers)}
}

// fields returns what both eras say about a task.
func (t *Task) fields() Object {
	return Object{
		"taskId": t.ID, "status": t.status, "statusMessage": "the task is " + t.status,
		"createdAt":     t.created.UTC().Format(time.RFC3339Nano),
		"lastUpdatedAt": t.updated.UTC().Format(time.RFC3339Nano),
	}
}
