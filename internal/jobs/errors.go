package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
)

// Unfollowable means that there is no safe way to go on with the profile in use.
// It says nothing of how the job will end.
type Unfollowable struct {
	Reason string          // says what to put in a profile
	Reply  json.RawMessage // the reply that could not be read, if any
}

func (e *Unfollowable) Error() string { return e.Reason }

func unfollowable(r *reply.Reply, format string, args ...any) *Unfollowable {
	err := &Unfollowable{Reason: fmt.Sprintf(format, args...)}
	if r != nil {
		err.Reply = r.Raw
	}
	return err
}

// anyPoll stands in advice for a poll call that is not known.
const anyPoll = "TOOL"

// giveUp is unfollowable with the offer of the poll command, which guesses nothing.
func giveUp(r *reply.Reply, pollCall, format string, args ...any) *Unfollowable {
	err := unfollowable(r, format, args...)
	err.Reason += ", or wait with: mcptask poll " + pollCall + " --until EXPR"
	return err
}

// shellWord quotes a server's text for a command that the user may paste.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.:/@"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// badField blames a profile's expression, unless it was only cut short by the caller.
func badField(ctx context.Context, r *reply.Reply, path string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return unfollowable(r, "the profile's %q fails: %s", path, reply.Clip(err.Error()))
}

// A Fault is a tool's answer that a request failed. It says nothing of the job.
type Fault struct {
	Cause      status.Cause
	Message    string
	RetryAfter time.Duration
	Reply      json.RawMessage
}

func (e *Fault) Error() string { return e.Message }

// newFault describes a reply that reports a failed request. With no cause, it takes the usual one.
func newFault(r *reply.Reply, cause status.Cause) *Fault {
	return &Fault{
		Cause:      cmp.Or(cause, status.CauseOf(r)),
		Message:    cmp.Or(r.Message(), reply.Clip(r.Text), "the tool's reply has no status"),
		RetryAfter: status.RetryAfter(r),
		Reply:      r.Raw,
	}
}

// fault returns the failure that the profile's "error" finds in a reply, or nil.
func (k *kind) fault(ctx context.Context, r *reply.Reply, v profile.Vars) *Fault {
	out, err := k.Error.Value(ctx, r.Input(), v)
	code, isCode := reply.Number(out)
	cause := status.Cause(reply.Scalar(out))
	switch {
	case err != nil && r.IsError: // It is an error of some kind, and the profile cannot say which.
		cause = status.Unclear
	case isCode:
		cause = status.CauseOfCode(int(min(code, 1000)))
	case out != nil && out != false && !slices.Contains([]status.Cause{status.Refused, status.Busy, status.Auth, status.Missing}, cause):
		cause = status.Unclear
	}
	if cause == "" {
		return nil
	}
	return newFault(r, cause)
}

// errorReply stands for a JSON-RPC error, which some servers send where others send an error result.
func errorReply(message string) *reply.Reply {
	return &reply.Reply{IsError: true, Text: message, JSON: reply.ParseJSON([]byte(message))}
}
