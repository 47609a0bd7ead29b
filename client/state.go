package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// A Status is where work stands.
type Status string

// The statuses.
const (
	Working       Status = "working"
	InputRequired Status = "input_required"
	Completed     Status = "completed"
	Failed        Status = "failed"
	Cancelled     Status = "cancelled"
	Unknown       Status = "unknown"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled }

// A State is one look at a piece of work, the same in every style.
type State struct {
	Status         Status                  `json:"status"`
	StatusMessage  string                  `json:"statusMessage,omitempty"`
	CreatedAt      string                  `json:"createdAt,omitempty"`
	LastUpdatedAt  string                  `json:"lastUpdatedAt,omitempty"`
	TTLMs          json.Number             `json:"ttlMs,omitempty"`
	PollIntervalMs json.Number             `json:"pollIntervalMs,omitempty"`
	Result         json.RawMessage         `json:"result,omitempty"` // the tool's, unchanged
	InputRequests  map[string]InputRequest `json:"inputRequests,omitempty"`
	Artifacts      []Artifact              `json:"artifacts,omitempty"`
	Error          *Error                  `json:"error,omitempty"` // also for a result that is an error
}

// An Artifact is a file that a job made.
type Artifact struct {
	URL         string `json:"url"`
	Name        string `json:"name,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Size        int64  `json:"size,omitempty"`
	SHA256      string `json:"sha256,omitempty"`
}

// OK reports whether the work completed with a result that is no error.
func (s State) OK() bool { return s.Status == Completed && s.Error == nil }

// PollInterval is the pause that the server asks for: zero if it named none,
// and otherwise positive.
func (s State) PollInterval() time.Duration {
	if s.PollIntervalMs == "" {
		return 0
	}
	return max(milliseconds(s.PollIntervalMs), 1)
}

// TTL is how long the server keeps the work from its creation, or zero.
func (s State) TTL() time.Duration { return milliseconds(s.TTLMs) }

func milliseconds(n json.Number) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000
	ms, _ := n.Float64()
	return time.Duration(min(max(ms, 0), century) * float64(time.Millisecond))
}

// Data returns the useful part of the result: its structured content; else the
// JSON object or array in its single text block; else its text; else nil.
func (s State) Data() json.RawMessage {
	r := readResult(s.Result)
	texts := r.texts()
	switch {
	case r.StructuredContent != nil:
		return json.RawMessage(r.StructuredContent)
	case len(texts) == 0:
		return nil
	case len(texts) > 1:
		joined, _ := jsonx.Marshal(r.text()) // a string always marshals
		return joined
	}
	// Unquoting copies the text, so first see whether it can be JSON at all.
	if start := bytes.TrimLeft(texts[0][1:], ` \nrt`); bytes.IndexAny(start[:1], "{[") == 0 {
		if inner := bytes.TrimSpace([]byte(texts[0].Text())); json.Valid(inner) {
			return inner
		}
	}
	return json.RawMessage(texts[0])
}

// toolResult is what we read of a CallToolResult.
type toolResult struct {
	ResultType        jsonx.View
	Content           []struct{ Type, Text jsonx.View }
	StructuredContent jsonx.View
	IsError           jsonx.View
}

func readResult(raw []byte) toolResult {
	var r toolResult
	_ = json.Unmarshal(raw, &r) // a field of the wrong type is left out, and the rest are read
	return r
}

func (r toolResult) texts() []jsonx.View {
	var texts []jsonx.View
	for _, block := range r.Content {
		if block.Type.Text() == "text" && bytes.HasPrefix(block.Text, []byte(`"`)) {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

func (r toolResult) text() string {
	var lines []string
	for _, text := range r.texts() {
		lines = append(lines, text.Text())
	}
	return strings.Join(lines, "\n")
}

func (r toolResult) isComplete() bool {
	return r.ResultType == nil || r.ResultType.Text() == "complete"
}

// withResult adds a tool's result to the state of ended work. It reports
// false for anything that cannot be taken as a final result.
func (s State) withResult(raw []byte) (State, bool) {
	r := readResult(raw)
	if !jsonx.IsObject(raw) || !r.isComplete() {
		return s, false
	}
	s.Result = raw
	if r.IsError != nil && r.IsError.Text() != "false" && s.Error == nil {
		s.Error = errorf(Failure, "%s", cmp.Or(excerpt(errorMessage(r.text())), "the tool reported an error"))
	}
	return s, true
}

// errorMessage picks the message out of a text that is {"error": {"message": …}}.
func errorMessage(text string) string {
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(text), &reply) // any other text is its own message
	return cmp.Or(reply.Error.Message, text)
}

// explained gives a failed state an error, if it has none yet.
func (s State) explained() State {
	if s.Status == Failed && s.Error == nil {
		s.Error = errorf(Failure, "%s", cmp.Or(s.StatusMessage, "the work failed"))
	}
	return s
}

func excerpt(text string) string {
	const limit = 1000
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// wireTask is a task in either era's words. Every field is read on its own,
// so that one of the wrong type cannot cost us the id.
type wireTask struct {
	TaskID, Status, StatusMessage, CreatedAt, LastUpdatedAt jsonx.View
	TTLMs, TTL, PollIntervalMs, PollInterval                jsonx.View
	ResultType, Result, Error, InputRequests                jsonx.View
}

func readTask(raw []byte) wireTask {
	var t wireTask
	_ = json.Unmarshal(raw, &t) // what is no object has no fields
	return t
}

// state leaves out the result, which each era delivers in its own way.
func (t wireTask) state() State {
	s := State{
		Status:         Unknown,
		StatusMessage:  t.StatusMessage.Text(),
		CreatedAt:      t.CreatedAt.Text(),
		LastUpdatedAt:  t.LastUpdatedAt.Text(),
		TTLMs:          cmp.Or(t.TTLMs.Number(), t.TTL.Number()),
		PollIntervalMs: cmp.Or(t.PollIntervalMs.Number(), t.PollInterval.Number()),
	}
	switch status := Status(t.Status.Text()); status {
	case Working, Completed, Cancelled:
		s.Status = status
	case "canceled":
		s.Status = Cancelled
	case InputRequired:
		s.Status, s.InputRequests = status, readRequests(t.InputRequests)
	case Failed:
		s.Status = status
	}
	if t.Error != nil && (s.Status == Failed || (s.Status == Completed && t.Result == nil)) {
		s.Status, s.Error = Failed, refusal(wire.ParseError(t.Error))
	}
	return s
}

func readRequests(raw []byte) map[string]InputRequest {
	var requests map[string]InputRequest
	_ = json.Unmarshal(raw, &requests) // the readable ones are still shown
	return requests
}
