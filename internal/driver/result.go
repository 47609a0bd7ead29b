package driver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"mcptask/internal/fault"
	"mcptask/internal/jsonx"
)

// Data returns the useful part of a tool's result: its structured content; else the
// JSON object or array in its single text block; else its text; else nil.
func Data(result []byte) json.RawMessage {
	r := readResult(result)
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

// WithResult adds a tool's result to the state of ended work. It reports
// false for anything that cannot be taken as a final result.
func (s State) WithResult(raw []byte) (State, bool) {
	r := readResult(raw)
	if !jsonx.IsObject(raw) || !r.isComplete() {
		return s, false
	}
	s.Result = raw
	if r.IsError != nil && r.IsError.Text() != "false" && s.Error == nil {
		s.Error = fault.New(fault.Failure, "%s", cmp.Or(fault.Excerpt(errorMessage(r.text())), "the tool reported an error"))
	}
	return s, true
}

// errorMessage picks the message out of a text that is {"error": {"message": …}}.
func errorMessage(text string) string {
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(text), &reply) // any other text is its own message
	return cmp.Or(reply.Error.Message, text)
}

// IsResult reports whether raw is a tool's final result, and not a task or a question.
func IsResult(raw []byte) bool { return jsonx.IsObject(raw) && readResult(raw).isComplete() }
