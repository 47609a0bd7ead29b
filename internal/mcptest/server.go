// Package mcptest is a scripted MCP server for tests.
//
// Left alone it follows the specification, and fails the test if the client does not.
// A test changes one habit with [Server.On], and reads what happened with
// [Server.Requests] and [Server.Submissions]:
//
//	s := mcptest.Start(t, mcptest.Config{Style: mcptest.Modern})
//	s.On("tasks/get", mcptest.First(2, mcptest.Status(503, "")))
//
// Work advances when it is looked at, not with time, so tests do not depend on speed.
package mcptest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Style is the way in which a server carries long work.
type Style string

// The styles.
const (
	Modern Style = "modern" // 2026-07-28, with the tasks extension
	Legacy Style = "legacy" // 2025-11-25, with its tasks
	Jobs   Style = "jobs"   // 2025-11-25, with job tools in Sume's shape
)

// Config holds a server's standing habits.
type Config struct {
	Style       Style
	EventStream bool          // reply over HTTP with event streams, not JSON
	Poll        time.Duration // the interval suggested; 50 ms if zero
	CacheTTL    time.Duration // the modern cache hint
	Push        bool          // send status notifications
	SharedTasks bool          // show a legacy task to every session, not only its own
	AskOnGET    bool          // ask legacy questions on the GET stream, before the handle is sent
}

// Server is a running server. It stops when the test ends.
type Server struct {
	URL string // the Streamable HTTP endpoint

	t       testing.TB
	ctx     context.Context
	mux     *http.ServeMux
	running sync.WaitGroup

	mu         sync.Mutex
	config     Config
	tools      []Tool
	handlers   map[string]Handler
	requests   []*Request
	counts     map[string]int
	tasks      []*Task
	byID       map[string]*Task
	byKey      map[string]*Task
	sessions   map[string]*session
	processes  []*Process
	violations []string
}

// Start starts a server on loopback, with the [StandardTools].
func Start(t testing.TB, config Config) *Server {
	if config.Poll == 0 {
		config.Poll = 50 * time.Millisecond
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		t: t, ctx: ctx, mux: http.NewServeMux(), config: config, tools: StandardTools(),
		handlers: map[string]Handler{}, counts: map[string]int{},
		byID: map[string]*Task{}, byKey: map[string]*Task{}, sessions: map[string]*session{},
	}
	s.mux.Handle("/mcp", s)
	web := httptest.NewServer(s.mux)
	s.URL = web.URL + "/mcp"
	t.Cleanup(func() {
		cancel()
		web.Close()
		s.running.Wait()
		slices.Sort(s.violations)
		for _, v := range slices.Compact(s.violations) {
			t.Errorf("the client broke the protocol: %s", v)
		}
	})
	return s
}

// On hands requests to h instead of serving them; a nil h undoes that. The op is a
// tool's name, a method, "response", "GET", "DELETE" or "*", tried in that order.
func (s *Server) On(op string, h Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[op] = h
}

// Route serves another path beside the endpoint, and returns its URL.
func (s *Server) Route(path string, h http.Handler) string {
	s.mux.Handle(path, h)
	return s.URL[:len(s.URL)-len("/mcp")] + path
}

// Become changes the style, as a new release of the server would. Sessions end.
func (s *Server) Become(style Style) {
	s.EndSessions()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config.Style = style
}

// Requests returns what has come for an op, as [Server.On] names them, oldest first.
func (s *Server) Requests(op string) []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *Request) bool { return !slices.Contains(r.ops(), op) })
}

// Count returns the number of [Server.Requests] for an op.
func (s *Server) Count(op string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[op]
}

// Submissions returns the work that was really started, oldest first. That leaves out
// refused calls, previews, rounds of input and repeats under an idempotency key.
func (s *Server) Submissions() []*Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tasks)
}

// dispatch records a request and passes it to its handler.
func (s *Server) dispatch(r *Request) {
	s.mu.Lock()
	r.server, r.config, r.Time = s, s.config, time.Now()
	s.requests = append(s.requests, r)
	var handler Handler
	for _, op := range r.ops() {
		s.counts[op]++
		if handler == nil {
			handler = s.handlers[op]
		}
	}
	s.mu.Unlock()

	defer r.finish()
	if handler == nil {
		handler = (*Request).Serve
	}
	handler(r)
}

// violation fails the test when it ends, and returns the error to refuse the request with.
// The caller holds the lock.
func (s *Server) violation(code int, format string, args ...any) *Error {
	message := fmt.Sprintf(format, args...)
	s.violations = append(s.violations, message)
	return &Error{Code: code, Message: message, status: http.StatusBadRequest}
}

// pause lets others run for a moment, and reports whether the client is still there.
// The caller holds the lock.
func (s *Server) pause(r *Request) bool {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-time.After(20 * time.Millisecond):
		return true
	case <-r.ctx.Done():
		return false
	}
}

// hold blocks until the client leaves. The caller holds the lock.
func (s *Server) hold(r *Request) {
	s.mu.Unlock()
	defer s.mu.Lock()
	r.Stall()
}
