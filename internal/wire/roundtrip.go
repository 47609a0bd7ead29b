package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"syscall"
	"time"
)

const (
	// maxAttempts bounds how often a request that its connection did not take is sent at once on another.
	maxAttempts = 8
	// freshPeriod is how long all requests avoid used connections after one was
	// found closed. Calls avoid them for good.
	freshPeriod = time.Minute
)

// roundTrip returns the response to req, whatever its status.
func (e *Endpoint) roundTrip(req *http.Request, p payload) (*http.Response, error) {
	for tries := 1; ; tries++ {
		transport := e.transportFor(req, p)
		a := newAttempt(transport, p)
		ctx := httptrace.WithClientTrace(req.Context(), a.hooks())
		sent := req.WithContext(ctx)
		if len(p.data) > 0 {
			// With no GetBody, net/http cannot send the body a second time by itself.
			sent.Body, sent.ContentLength = a.body, int64(len(p.data))
		}
		e.Trace.sent(req.Method, req.Header, p.data)
		resp, err := transport.RoundTrip(sent)
		if err == nil {
			return resp, nil
		}

		unsent := a.didNotRun(err)
		if _, stoppedBy := a.body.withdraw(); stoppedBy != nil {
			return nil, &Error{Err: stoppedBy, Unsent: true}
		}
		connectionFailed := ctx.Err() == nil && a.connected.Load()
		if connectionFailed && a.reused.Load() && !a.multiplexed.Load() {
			e.stopReusing()
		}
		if !connectionFailed || !unsent || tries == maxAttempts || !a.reused.Load() && !wasNotProcessed(err) {
			_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
			return nil, &Error{Err: causeOf(ctx, err), Unsent: unsent, Permanent: untrusted}
		}
	}
}

// stopReusing notes that a used HTTP/1 connection failed under a request. Some
// servers close each connection after its reply without saying so, and a call that
// meets such a closing cannot be told from one that ran.
func (e *Endpoint) stopReusing() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.freshUntil = time.Now().Add(freshPeriod)
	if e.fresh != nil {
		return
	}
	e.fresh = e.Transport
	if standard, ok := e.Transport.(*http.Transport); ok {
		withoutPool := standard.Clone()
		withoutPool.DisableKeepAlives = true
		e.fresh = withoutPool
	}
}

// transportFor returns the transport to use, and sets whether req closes its connection.
func (e *Endpoint) transportFor(req *http.Request, p payload) http.RoundTripper {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fresh == nil {
		return e.Transport
	}
	// The pool of a custom transport cannot be avoided, only kept empty.
	_, standard := e.fresh.(*http.Transport)
	if standard && !p.isCall && time.Now().After(e.freshUntil) {
		return e.Transport
	}
	req.Close = true
	return e.fresh
}

// causeOf prefers the reason that ctx ended to the fault that this led to.
func causeOf(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the connection closed before the reply")
	case isOutOfDescriptors(err):
		return fmt.Errorf("this process is out of file descriptors (raise `ulimit -n`, or do less at once): %w", err)
	}
	return err
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
