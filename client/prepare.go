package client

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"mcptask/internal/jsonx"
)

// A JobMode says how hard to look for a job in a tool's reply.
type JobMode string

// The job modes.
const (
	JobsKnown    JobMode = ""         // only by a built-in or given profile
	JobsInferred JobMode = "inferred" // also by inference, where that is safe
	JobsRequired JobMode = "required" // likewise, and a call that could not be followed is refused
)

// A Call is a tool call to make.
type Call struct {
	Tool      string
	Arguments map[string]json.RawMessage
	// IdempotencyKey is passed to a tool that takes one, unless Arguments has one.
	IdempotencyKey string
	TTL            time.Duration // how long a legacy server is asked to keep the task
	Jobs           JobMode
	SkipValidation bool
}

// savedCall is a call as a bookmark keeps it.
type savedCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	TTLMs     int64           `json:"ttlMs,omitempty"`
	Jobs      JobMode         `json:"jobs,omitempty"`

	// While the server has answered with questions, and waits for the call again.
	Asked        map[string]InputRequest `json:"asked,omitempty"`
	Responses    map[string]Response     `json:"responses,omitempty"`
	RequestState json.RawMessage         `json:"requestState,omitempty"`

	// While a legacy server holds the call open.
	RequestID int64  `json:"requestId,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
}

// Prepare checks a call against the tool's schema, and returns it as a task
// that is yet to be sent. Nothing is submitted.
func (c *Client) Prepare(ctx context.Context, call Call) (task *Task, _ error) {
	err := c.withSession(ctx, func(s *session) (err error) {
		task, err = c.prepare(ctx, s, call)
		return err
	})
	return task, err
}

func (c *Client) prepare(ctx context.Context, s *session, call Call) (*Task, error) {
	tool, err := c.tool(ctx, s, call.Tool)
	if err != nil {
		return nil, err
	}
	plan, err := c.jobPlan(ctx, s, call.Tool, call.Jobs)
	if err != nil {
		return nil, err
	}
	arguments, keyName := map[string]json.RawMessage{}, "idempotency_key"
	if plan != nil && !asksForTask(tool, call.Jobs) {
		maps.Copy(arguments, plan.Defaults())
	}
	if plan != nil && plan.IdempotencyArg() != "" {
		keyName = plan.IdempotencyArg()
	}
	takesKey := tool.schema.Has(keyName)
	if takesKey && call.IdempotencyKey != "" {
		arguments[keyName] = mustMarshal(call.IdempotencyKey)
	}
	maps.Copy(arguments, call.Arguments)
	encoded, err := jsonx.Marshal(arguments)
	if err == nil && !call.SkipValidation {
		err = tool.schema.Validate(arguments)
	}
	if err != nil {
		return nil, errorf(Usage, "%s: %v", call.Tool, err)
	}

	var key string
	_ = json.Unmarshal(arguments[keyName], &key) // only a string is a key
	t := &Task{client: c, kind: KindCall, era: s.era}
	t.mark.Call = &savedCall{Tool: call.Tool, Arguments: encoded, TTLMs: call.TTL.Milliseconds(), Jobs: call.Jobs}
	t.style = &pendingCall{Task: t, idempotent: takesKey && key != "", first: true}
	return t, nil
}

// asksForTask reports whether a legacy call carries params.task.
func asksForTask(tool Tool, mode JobMode) bool {
	return tool.TaskMode == TaskRequired || (tool.TaskMode == TaskOptional && mode != JobsRequired)
}
