package engine

import (
	"context"
	"encoding/json"

	"mcptask/client"
)

// answerFunc is [Options.Answer] as a lifecycle.Answerer.
type answerFunc func(context.Context, client.InputRequest) (*client.Response, error)

func (f answerFunc) Answer(ctx context.Context, _ string, question client.InputRequest, _ json.RawMessage) (*client.Response, error) {
	if f == nil {
		return nil, nil
	}
	return f(ctx, question)
}

// givenResponses answers each question by its key, and only once: a server may
// use the key again for its next question.
type givenResponses map[string]client.Response

func (g givenResponses) Answer(_ context.Context, key string, _ client.InputRequest, _ json.RawMessage) (*client.Response, error) {
	response, given := g[key]
	if !given {
		return nil, nil
	}
	delete(g, key)
	return &response, nil
}
