package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptask/internal/wire"
)

// An ErrorKind says what went wrong, in terms that a script can act on.
type ErrorKind string

// The kinds of error.
const (
	Failure        ErrorKind = "failed"          // the work failed, or the server refused it
	Usage          ErrorKind = "usage"           // the caller's mistake; nothing was submitted
	Unauthorised   ErrorKind = "auth"            // credentials are missing or refused
	Unreachable    ErrorKind = "unreachable"     // no connection, or the server broke the protocol
	NotFound       ErrorKind = "not_found"       // the task is unknown or expired
	OutcomeUnknown ErrorKind = "outcome_unknown" // the call may have run
)

// An Error is what this package's methods return, and why a [State] is not OK.
type Error struct {
	Kind    ErrorKind       `json:"kind"`
	Message string          `json:"message"`
	Code    int64           `json:"code,omitempty"` // the server's JSON-RPC code
	Data    json.RawMessage `json:"data,omitempty"` // and its data

	cause      *wire.Error
	transient  bool
	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the underlying fault, if there is one.
func (e *Error) Unwrap() error {
	if e.cause == nil {
		return nil
	}
	return e.cause
}

// Transient reports whether it is safe and useful to try again, and how long
// the server asked to wait first.
func (e *Error) Transient() (time.Duration, bool) { return e.retryAfter, e.transient }

// ErrSessionGone is what a [Dialer] returns for a server instance that has ended.
var ErrSessionGone = errors.New("the server's process has ended")

func errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func asError(err error) *Error {
	// Not errors.As: inside a wire error may be a context's cause, of any type.
	if e, ok := err.(*Error); ok { //nolint:errorlint // see above
		return e
	}
	w := wire.AsError(err)
	e := &Error{Kind: Unreachable, Message: w.Error(), cause: w, retryAfter: w.RetryAfter}
	if w.RPC != nil {
		e.Code, e.Data = w.RPC.Code, w.RPC.Data
	}
	switch {
	case w.Status == http.StatusUnauthorized, w.Status == http.StatusForbidden, errors.Is(w, wire.ErrAuth):
		e.Kind = Unauthorised
	case isOutage(w):
		e.transient = !w.Permanent
	default:
		e.transient = !isVerdict(w.Code())
	}
	return e
}

// readFault judges the error of a request that is safe to repeat.
func readFault(err error) error {
	if err == nil {
		return nil
	}
	return asError(err)
}

// taskFault is readFault for a request about one task.
func taskFault(err error) error {
	if err == nil {
		return nil
	}
	e := asError(err)
	if w := e.cause; w != nil && !isOutage(w) && !sessionRefused(w) && e.Kind == Unreachable &&
		(w.Code() == jsonrpc.CodeInvalidParams || saysNotFound(w)) {
		e.Kind, e.transient = NotFound, false
	}
	return e
}

// callFault judges the error of a request that must not run twice.
func callFault(err error) error {
	if err == nil {
		return nil
	}
	e := asError(err)
	switch w := e.cause; {
	case w == nil || w.Unsent:
	case !isOutage(w), w.Refused() && w.Status != 0 && !w.Page:
		e.Kind, e.transient = Failure, false
	default:
		e.Kind, e.transient = OutcomeUnknown, false
		e.Message = "the call was sent and no answer came, so it may have run: " + e.Message
	}
	return e
}

// isOutage is true unless the MCP server itself answered with an error.
func isOutage(w *wire.Error) bool {
	return w.RPC == nil || (w.Status != 0 && !w.Refused())
}

// isVerdict is true of the codes that say the request itself is wrong.
func isVerdict(code int64) bool {
	switch code {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams:
		return true
	}
	return isModernCode(code)
}

// isModernCode is true of the errors that only a modern server gives.
func isModernCode(code int64) bool {
	return code == mcp.CodeHeaderMismatch || code == mcp.CodeMissingRequiredClientCapabilities ||
		code == mcp.CodeUnsupportedProtocolVersion
}

// saysNotFound reads the message, since servers give an unknown task any code.
func saysNotFound(w *wire.Error) bool {
	text := strings.ToLower(w.RPC.Message)
	return w.Code() != jsonrpc.CodeMethodNotFound && containsAny(text, "task", "job") &&
		containsAny(text, "not found", "unknown task", "unknown job", "no such", "expired", "does not exist")
}

// sessionRefused reports whether the reply to a request in a session says that
// the session is gone. The spec says 404; real servers also say 400.
func sessionRefused(w *wire.Error) bool {
	aboutSession := strings.Contains(strings.ToLower(w.Error()), "session")
	switch w.Status {
	case http.StatusNotFound:
		return !w.Page && (aboutSession || w.Code() == 0 || !isVerdict(w.Code()) && !saysNotFound(w))
	case http.StatusBadRequest:
		return !w.Page && (aboutSession || strings.Contains(w.Error(), "not initialized"))
	}
	return false
}

func containsAny(text string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// refusal is the error of work that ended in a JSON-RPC error.
func refusal(rpc *jsonrpc.Error) *Error {
	return &Error{Kind: Failure, Message: cmp.Or(rpc.Message, "the work failed"), Code: rpc.Code, Data: rpc.Data}
}
