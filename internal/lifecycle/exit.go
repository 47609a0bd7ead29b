package lifecycle

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/store/remote"
)

// The kinds of error that the client does not know.
const (
	InputRequired client.ErrorKind = "input_required"
	Cancelled     client.ErrorKind = "cancelled"
	Output        client.ErrorKind = "output"
	Timeout       client.ErrorKind = "timeout"
	Interrupted   client.ErrorKind = "interrupted"
)

// Errorf returns an error of the given kind.
func Errorf(kind client.ErrorKind, format string, args ...any) *client.Error {
	return &client.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// TimedOut is the cause to end a context with when --timeout has passed.
func TimedOut(limit time.Duration) error {
	return Errorf(Timeout, "timed out after %s (--timeout)", limit)
}

// A Signal is the cause to end a context with when the process is told to stop.
type Signal struct{ os.Signal }

func (s Signal) Error() string { return "stopped by a signal (" + s.String() + ")" }

// AsError gives any error its kind. What has none is the user's to fix.
func AsError(err error) *client.Error {
	if e, ok := errors.AsType[*client.Error](err); ok {
		if e.Error() == err.Error() {
			return e
		}
		return &client.Error{Kind: e.Kind, Message: err.Error(), Code: e.Code, Data: e.Data}
	}
	return Errorf(kindOf(err), "%v", err)
}

func kindOf(err error) client.ErrorKind {
	if format, ok := errors.AsType[*journal.FormatError](err); ok && !format.Newer {
		return client.OutcomeUnknown
	}
	if _, ok := errors.AsType[Signal](err); ok || errors.Is(err, errDecided) {
		return Interrupted
	}
	if _, ok := errors.AsType[*remote.Error](err); ok {
		return client.Unreachable
	}
	if unavailable, ok := errors.AsType[*journal.UnavailableError](err); ok && IsTransient(unavailable) {
		return client.Unreachable
	}
	return client.Usage
}

// ExitCode returns the exit code for an ending.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	switch AsError(err).Kind {
	case client.Usage:
		return 2
	case InputRequired:
		return 3
	case client.Unauthorised:
		return 4
	case client.Unreachable:
		return 5
	case client.NotFound:
		return 6
	case Cancelled:
		return 7
	case client.OutcomeUnknown:
		return 8
	case Output:
		return 9
	case Timeout:
		return 124
	case Interrupted:
		if s, ok := errors.AsType[Signal](err); ok {
			if number, ok := s.Signal.(syscall.Signal); ok {
				return 128 + int(number)
			}
		}
		return 130
	}
	return 1
}

// Gravest returns the exit code that matters more. A signal's outranks all.
func Gravest(a, b int) int {
	order := []int{8, 1, 2, 7, 6, 4, 5, 9, 3, 124, 0}
	if slices.Index(order, b) < slices.Index(order, a) {
		return b
	}
	return a
}

// outcome is what is wrong with the work, if anything.
func outcome(e *journal.Entry) error {
	switch status := e.Phase.Status(e.Status); {
	case status == client.Cancelled:
		return Errorf(Cancelled, "the work was cancelled")
	case e.Error != nil:
		return e.Error
	case status == client.Failed:
		return Errorf(client.Failure, "the work failed")
	case status == client.Unknown:
		return errNoAnswer()
	}
	return nil
}
