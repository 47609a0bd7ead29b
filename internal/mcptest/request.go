package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

// Request is one thing that the client sent, and the means to answer it.
type Request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"` // also "response", "GET" or "DELETE"
	Params Object          `json:"params"`
	Result Object          `json:"result"` // of a response

	Body   []byte      `json:"-"`
	Header http.Header `json:"-"` // nil on stdio
	Time   time.Time   `json:"-"`

	// Process is the process that got the request. It is nil over HTTP.
	Process *Process `json:"-"`

	server  *Server
	config  Config
	ctx     context.Context
	session *session

	mu       sync.Mutex
	w        http.ResponseWriter // nil on stdio
	streams  bool                // the HTTP response has begun as an event stream
	finished bool
}

func parseRequest(body []byte) (*Request, error) {
	r := &Request{Body: body}
	err := decode(body, r)
	if r.Method == "" {
		r.Method = "response"
	}
	return r, err
}

// Tool returns the name of the tool called, if the request calls one.
func (r *Request) Tool() string {
	if r.Method != "tools/call" {
		return ""
	}
	return digString(r.Params, "name")
}

// Arguments returns a tool call's arguments.
func (r *Request) Arguments() Object { return digObject(r.Params, "arguments") }

// TaskID returns the id of the task or job that the request is about.
func (r *Request) TaskID() string {
	return digString(r.Params, "taskId") + digString(r.Arguments(), "job_id")
}

func (r *Request) ops() []string {
	if tool := r.Tool(); tool != "" {
		return []string{tool, r.Method, "*"}
	}
	return []string{r.Method, "*"}
}

// Serve does what the server does when no handler is set.
func (r *Request) Serve() { r.Respond(r.Act()) }

// Act has the request's usual effect and returns its usual answer, without sending it.
func (r *Request) Act() (Object, *Error) {
	s := r.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkHTTP(r); err != nil {
		return nil, err
	}
	if r.config.Style == Modern {
		return s.modern(r)
	}
	return s.legacy(r)
}

// Respond sends a result or an error. With neither, it only acknowledges the message.
func (r *Request) Respond(result Object, err *Error) {
	switch {
	case err != nil && err.status != 0 && r.Process == nil:
		r.HTTP(err.status, Encode(r.Response(nil, err)), "Content-Type", "application/json")
	case r.ID == nil || r.Method == "response" || result == nil && err == nil:
		if r.Process == nil {
			r.HTTP(http.StatusAccepted, "")
		}
	case r.Process != nil || r.config.EventStream || r.streaming():
		r.Send(r.Response(result, err))
	default:
		r.HTTP(http.StatusOK, Encode(r.Response(result, err)), "Content-Type", "application/json")
	}
}

// Response returns the JSON-RPC response that [Request.Respond] would send.
func (r *Request) Response(result Object, err *Error) Object {
	if err != nil {
		return Object{"jsonrpc": "2.0", "id": r.ID, "error": err}
	}
	return Object{"jsonrpc": "2.0", "id": r.ID, "result": result}
}

// Send sends a message on the request's stream.
func (r *Request) Send(message Object) {
	if r.Process != nil {
		r.Process.Stdout(Encode(message))
		return
	}
	r.Stream("data: " + Encode(message) + "\n\n")
}

// Stream writes raw text to an HTTP request's event stream, opening it if need be.
func (r *Request) Stream(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return
	}
	if !r.streams {
		r.streams = true
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	_, _ = r.w.Write([]byte(text)) // the client may have left
	_ = http.NewResponseController(r.w).Flush()
}

// HTTP sends a raw HTTP response. The header is pairs of names and values.
func (r *Request) HTTP(status int, body string, header ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streams {
		return
	}
	for i := 0; i < len(header); i += 2 {
		r.w.Header().Set(header[i], header[i+1])
	}
	r.w.WriteHeader(status)
	_, _ = r.w.Write([]byte(body)) // the client may have left
}

// Drop cuts the HTTP connection, or makes the stdio server die.
func (r *Request) Drop() {
	if r.Process != nil {
		r.Process.Exit()
		return
	}
	r.finish()
	if conn, _, err := http.NewResponseController(r.w).Hijack(); err == nil {
		_ = conn.Close()
	}
}

// Stall blocks until the client gives up or the test ends.
func (r *Request) Stall() { <-r.ctx.Done() }

// Until blocks until ready is closed, the client gives up or the test ends.
func (r *Request) Until(ready <-chan struct{}) {
	select {
	case <-ready:
	case <-r.ctx.Done():
	}
}

func (r *Request) streaming() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.streams
}

// finish stops later pushes from writing to a response that has ended.
func (r *Request) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
}
