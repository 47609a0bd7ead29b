package client

import (
	"context"
	"time"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// A flight is a request whose reply is awaited in the background.
type flight struct {
	request *wire.Request
	cancel  context.CancelFunc
	done    chan struct{}
	result  jsonx.View // set once done, as is err
	err     error
}

type sender func(context.Context, *wire.Request) (jsonx.View, error)

// fly sends the request. Once the flight has landed, it calls then, if not nil.
func (c *Client) fly(send sender, request *wire.Request, then func(*flight)) *flight {
	ctx, cancel := context.WithCancel(c.life)
	f := &flight{request: request, cancel: cancel, done: make(chan struct{})}
	land := func() {
		cancel()
		close(f.done)
		if then != nil {
			then(f)
		}
	}
	if !c.spawn(func() { f.result, f.err = send(ctx, request); land() }) {
		f.err = &wire.Error{Err: context.Canceled, Unsent: true, Permanent: true}
		land()
	}
	return f
}

func (f *flight) landed() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// succeeded is safe on a nil flight.
func (f *flight) succeeded() bool { return f != nil && f.landed() && f.err == nil }

// within waits up to limit for the flight to land, and reports whether it has.
func (f *flight) within(ctx context.Context, limit time.Duration) bool {
	pause(ctx, limit, f.done)
	return f.landed()
}

// abort stops waiting for the reply. It is safe on a nil flight.
func (f *flight) abort() {
	if f != nil {
		f.cancel()
		<-f.done
	}
}

// pause waits for limit, or less if ctx ends or early, which may be nil, yields.
func pause(ctx context.Context, limit time.Duration, early <-chan struct{}) {
	select {
	case <-time.After(limit):
	case <-early:
	case <-ctx.Done():
	}
}
