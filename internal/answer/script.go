package answer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"mcptask/client"
	"mcptask/internal/jsonx"
	"mcptask/output"
)

// A script turns a question into a response, both as JSON. Nothing, or null,
// is no answer.
type script func(ctx context.Context, input []byte) ([]byte, error)

// source makes a source of the script; flag names it in errors.
func (run script) source(flag string) source {
	return func(ctx context.Context, q *question) (*client.Response, error) {
		response, err := run.ask(ctx, q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		return response, nil
	}
}

func (run script) ask(ctx context.Context, q *question) (*client.Response, error) {
	input, err := jsonx.Marshal(struct {
		Key    string          `json:"key"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
		Task   json.RawMessage `json:"task"`
	}{q.key, q.request.Method, q.request.Params, q.task})
	if err != nil {
		return nil, err
	}
	text, err := run(ctx, input)
	if err != nil {
		return nil, err
	}
	if text = bytes.TrimSpace(text); len(text) == 0 || string(text) == "null" {
		return nil, nil
	}

	var reply struct {
		Action  client.Action `json:"action"`
		Content content       `json:"content"`
	}
	if err := json.Unmarshal(text, &reply); err != nil {
		return nil, fmt.Errorf(`the response must be one JSON object like {"action": "accept", "content": {…}}, not %#.60q`, text)
	}
	switch reply.Action {
	case client.Accept:
		return q.accept(reply.Content)
	case client.Decline, client.Cancel:
		return &client.Response{Action: reply.Action}, nil
	default:
		return nil, fmt.Errorf(`the response's "action" must be accept, decline or cancel, not %.60q`, reply.Action)
	}
}

// jqSource answers by --answer-jq.
func jqSource(o Options) (source, error) {
	if o.JQ == "" {
		return nil, nil
	}
	filter, err := output.Compile(o.JQ)
	if err != nil {
		return nil, fmt.Errorf("--answer-jq: %w", err)
	}
	return script(func(ctx context.Context, input []byte) ([]byte, error) {
		results, err := filter.Run(ctx, input)
		if err != nil || len(results) == 0 {
			return nil, err
		}
		if len(results) > 1 {
			return nil, errors.New("the expression yields more than one response")
		}
		return results[0], nil
	}).source("--answer-jq"), nil
}
