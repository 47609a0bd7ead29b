package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"mcptask/internal/jsonx"
)

// This file holds the GET streams of a legacy conversation.

const reconnectPause = 250 * time.Millisecond

func (c *HTTP) get(ctx context.Context, cursor string) (*http.Response, error) {
	h := c.header()
	h.Set("Accept", "text/event-stream")
	if cursor != "" {
		h.Set("Last-Event-Id", cursor)
	}
	resp, err := c.endpoint.do(ctx, http.MethodGet, h, payload{})
	if err != nil {
		return nil, err
	}
	c.endpoint.Trace.received(resp.StatusCode, resp.Header, nil)
	if mediaType(resp) != "text/event-stream" {
		resp.Body.Close()
		return nil, &Error{Err: errors.New("the server offers no event stream"), Permanent: true}
	}
	return resp, nil
}

// Listen reads the session's own stream from cursor on, until it ends, and
// returns the pause that the server wants before the next. It calls opened
// once the server has accepted.
func (c *HTTP) Listen(ctx context.Context, cursor *Cursor, opened func()) (time.Duration, error) {
	resp, err := c.get(ctx, cursor.String())
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	opened()
	events := newEventReader(resp.Body)
	_, _ = c.readEvents(ctx, events, nil, cursor) // any end is an end
	return cmp.Or(events.retry, reconnectPause), nil
}

// Await implements [Conn].
func (c *HTTP) Await(ctx context.Context, r *Request) (jsonx.View, error) {
	if r.Cursor.String() == "" {
		return nil, &Error{Err: errors.New("the server cannot resume the call's stream"), Permanent: true}
	}
	return c.resume(ctx, r, time.Nanosecond)
}

// resume reads on from r's cursor until the reply, for as long as the server
// keeps the stream alive.
func (c *HTTP) resume(ctx context.Context, r *Request, pause time.Duration) (jsonx.View, error) {
	alive := time.Now()
	for {
		select {
		case <-time.After(cmp.Or(pause, reconnectPause)):
		case <-ctx.Done():
			return nil, &Error{Err: context.Cause(ctx)}
		}
		before, start := r.Cursor.String(), time.Now()
		reply, asked, err := c.readOn(ctx, r)
		if err == nil {
			return reply.outcome()
		}
		pause = max(asked, err.RetryAfter)
		if held := time.Since(start) > time.Second && err.Status == 0 && !err.Unsent; held || r.Cursor.String() != before {
			alive = time.Now()
		}
		if err.Refused() || time.Since(alive) > c.endpoint.RetryFor {
			// Only the text is kept: the GET's status says nothing of whether the call ran.
			return nil, &Error{Err: fmt.Errorf("the reply's stream was cut and cannot be resumed: %s", err.Error())}
		}
	}
}

func (c *HTTP) readOn(ctx context.Context, r *Request) (reply Frame, pause time.Duration, _ *Error) {
	resp, err := c.get(ctx, r.Cursor.String())
	if err != nil {
		return Frame{}, 0, AsError(err)
	}
	defer resp.Body.Close()
	events := newEventReader(resp.Body)
	reply, cut := c.readEvents(ctx, events, r, &r.Cursor)
	return reply, events.retry, cut
}

// IsOldSSE reports whether the URL serves the deprecated HTTP+SSE transport,
// whose stream opens with an endpoint event.
func (c *HTTP) IsOldSSE(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	resp, err := c.get(ctx, "")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	for events := newEventReader(resp.Body); ; {
		if e, err := events.next(); err != nil || e.name != "" {
			return e.name == "endpoint"
		}
	}
}
