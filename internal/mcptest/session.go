package mcptest

import (
	"crypto/rand"
	"net/http"
)

const sessionHeader = "Mcp-Session-Id"

// session is a legacy HTTP session, or a stdio process of any style.
// The server's lock guards it.
type session struct {
	begun, ready bool         // initialize came; notifications/initialized came
	stream       func(Object) // sends outside any request; nil with no stream open
	streams      int          // GET streams opened so far
}

func (c *session) push(message Object) {
	if c.stream != nil {
		c.stream(message)
	}
}

// EndSessions makes the server forget its HTTP sessions, as a restart would.
func (s *Server) EndSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

// Push sends a message to the request's legacy session on its GET stream, or on stdio.
// With no stream open it is lost.
func (r *Request) Push(message Object) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if r.session != nil {
		r.session.push(message)
	}
}

func (s *Server) initialize(r *Request) (Object, *Error) {
	if err := s.checkCapabilities(digObject(r.Params, "capabilities")); err != nil {
		return nil, err
	}
	if r.Process == nil {
		id := "session-" + rand.Text()
		r.session = new(session)
		s.sessions[id] = r.session
		r.w.Header().Set(sessionHeader, id)
	}
	r.session.begun = true
	capabilities := Object{"tools": Object{}}
	if r.config.Style == Legacy {
		capabilities = Parse(`{"tools":{},"logging":{},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`)
	}
	return Object{"protocolVersion": LegacyVersion, "capabilities": capabilities, "serverInfo": serverInfo}, nil
}

func (s *Server) checkSession(r *Request) *Error {
	switch id := r.Header.Get(sessionHeader); {
	case id != "" && r.session == nil:
		return &Error{Code: -32001, Message: "Session not found", status: http.StatusNotFound}
	case r.session == nil:
		return &Error{Code: -32000, Message: "Bad Request: Server not initialized", status: http.StatusBadRequest}
	case !r.session.begun:
		return &Error{Code: CodeNoMethod, Message: "Method not found"}
	case r.Header != nil && r.Header.Get("Mcp-Protocol-Version") != LegacyVersion:
		return s.violation(CodeInvalidRequest, "%s: header Mcp-Protocol-Version is %q", r.Method, r.Header.Get("Mcp-Protocol-Version"))
	case r.Method == "tools/call" && !r.session.ready:
		return s.violation(CodeInvalidRequest, "tools/call came before notifications/initialized")
	}
	return nil
}

// holdStream serves a GET stream until the client leaves.
func (s *Server) holdStream(r *Request) {
	c := r.session
	c.streams++
	mine := c.streams
	c.stream = r.Send
	r.Stream(": open\n\n")
	s.hold(r)
	if c.streams == mine {
		c.stream = nil
	}
}

func (s *Server) endSession(r *Request) *Error {
	for _, t := range s.tasks {
		if t.owner == r.session && s.byID[t.ID] != nil && !t.ended() {
			return s.violation(CodeInvalidRequest, "DELETE of a session with unfinished work")
		}
	}
	delete(s.sessions, r.Header.Get(sessionHeader))
	return nil
}
