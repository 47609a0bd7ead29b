package keeper

import (
	"bytes"
	"slices"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// The relay's lock is held throughout this file.

// A question is a request from the server that has no reply yet.
type question struct {
	id   string
	line []byte
	// askers are the calls that were open when a question came that names no
	// task. Only their peers get it: any other would take it for its own.
	askers []*request
}

func (r *relay) ask(f wire.Frame, line []byte) {
	q := &question{id: f.ID.Text(), line: line}
	r.questions = append(r.questions, q)
	told := map[*outbox]bool{}
	for _, req := range r.requests {
		if req.method == "tools/call" && req.peer != nil && req.reply == nil && !bytes.Contains(f.Params, []byte("related-task")) {
			q.askers, told[req.peer] = append(q.askers, req), true
		}
	}
	for peer := range r.peers {
		if len(told) == 0 || told[peer] {
			peer.send(line)
		}
	}
}

// repeatQuestions tells the peer that has taken up a call what that may have asked.
func (r *relay) repeatQuestions(call *request) {
	for _, q := range r.questions {
		if slices.Contains(q.askers, call) {
			call.peer.send(q.line)
		}
	}
}

// acquit notes that a request has had its reply, and so waits for no answer. A
// question that is left with no asker is a task's after all.
func (r *relay) acquit(req *request) {
	for _, q := range r.questions {
		if i := slices.Index(q.askers, req); i >= 0 {
			q.askers = slices.Delete(q.askers, i, i+1)
			for peer := range r.peers {
				if len(q.askers) == 0 && peer != req.peer {
					peer.send(q.line)
				}
			}
		}
	}
}

// settle closes a question, tells all but one peer, and reports whether it was open.
func (r *relay) settle(id jsonx.View, except *outbox) bool {
	i := slices.IndexFunc(r.questions, func(q *question) bool { return q.id == id.Text() })
	if i < 0 {
		return false
	}
	r.questions = slices.Delete(r.questions, i, i+1)
	for peer := range r.peers {
		if peer != except {
			peer.send(encode(wire.Cancellation(id)))
		}
	}
	return true
}
