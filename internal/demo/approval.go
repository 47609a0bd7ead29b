package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"
)

// approval is the client's answer to the one form that the demo has.
type approval struct {
	Action  string `json:"action"`
	Content struct {
		Approved bool `json:"approved"`
	} `json:"content"`
}

func (a approval) approves() bool { return a.Action == "accept" && a.Content.Approved }

// approvalForm returns the parameters of the elicitation request.
func approvalForm(question string) object {
	return object{
		"mode":    "form",
		"message": question,
		"requestedSchema": object{
			"type":       "object",
			"properties": object{"approved": object{"type": "boolean", "description": "Whether to go ahead"}},
			"required":   []string{"approved"},
		},
	}
}

// await blocks a legacy request until the task's state satisfies done or ctx ends,
// and returns the last state. If the task waits for approval, it asks on the
// request's stream, with meta as the question's _meta.
func (s *Server) await(ctx context.Context, req *request, t *task, meta object, done func(state) bool) state {
	news := newMailbox[state]()
	defer t.watch(news.put)()
	var last state
	for last = range news.all(ctx) {
		if done(last) {
			break
		}
		if last.status == inputRequired {
			id, form := strconv.Quote(rand.Text()), approvalForm(t.plan.question)
			if meta != nil {
				form["_meta"] = meta
			}
			s.asked.put(id, t)
			req.send(message{JSONRPC: "2.0", ID: json.RawMessage(id), Method: "elicitation/create", Params: form})
		}
	}
	return last
}
