// Package demo is a small MCP server for trying mcptask with nothing else installed.
//
// It offers the same tools in three styles: modern tasks (2026-07-28), legacy tasks
// (2025-11-25) and job tools. It speaks JSON-RPC directly, because the SDK's server
// has tasks in neither era. Everything is kept in memory until the process exits.
package demo

import (
	"context"
	"fmt"
)

var serverInfo = object{"name": "mcptask-demo", "version": "1.0.0"}

// Server is the demo server in one style. It is safe for concurrent use.
type Server struct {
	handle    func(context.Context, *request) (any, *rpcError)
	stateless bool // the modern era has no sessions
	tasks     store
	sessions  table[*session]
	asked     table[*task]      // by the id of the elicitation request
	resumable table[*keptReply] // the replies to legacy calls that asked, by event id
}

// New returns a server in the style "modern", "legacy" or "jobs".
func New(style string) (*Server, error) {
	s := &Server{}
	switch style {
	case "modern":
		s.handle, s.stateless = s.handleModern, true
	case "legacy":
		s.handle = s.handleLegacy
	case "jobs":
		s.handle = s.handleJobs
	default:
		return nil, fmt.Errorf("unknown demo style %q: want modern, legacy or jobs", style)
	}
	return s, nil
}

// respond serves a request and returns its response.
func (s *Server) respond(ctx context.Context, req *request) message {
	result, err := s.handle(ctx, req)
	if err != nil {
		return failure(req.ID, err)
	}
	return message{JSONRPC: "2.0", ID: req.ID, Result: result}
}

// receive takes a message that needs no response. A reply to a question counts
// whenever it comes, so that one process can park what another answers.
func (s *Server) receive(in *incoming) {
	if t, ok := s.asked.get(string(in.ID)); ok && in.Result != nil {
		t.answer(in.Result.approves())
	}
}
