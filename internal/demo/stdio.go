package demo

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// ServeStdio serves one client, a message to a line. It returns at the end of input,
// once every request has been answered or given up, or else when ctx ends. In that
// case a Read on in may still be pending.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	outbox := newMailbox[message]()
	client := new(session)
	client.stream.Store(outbox)
	defer client.stream.Store(nil)

	var readErr error
	go func() {
		readErr = s.readLines(ctx, in, client, outbox.put)
		outbox.put(message{}) // marks the end
	}()

	enc := json.NewEncoder(out)
	for m := range outbox.all(ctx) {
		if m.JSONRPC == "" {
			return readErr
		}
		if err := enc.Encode(m); err != nil {
			return fmt.Errorf("write to the client: %w", err)
		}
	}
	return context.Cause(ctx)
}

// readLines serves each request in its own goroutine, since some block.
func (s *Server) readLines(ctx context.Context, in io.Reader, client *session, send func(message)) error {
	var (
		serving sync.WaitGroup
		aborts  table[context.CancelFunc] // by request id
	)
	defer serving.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() && ctx.Err() == nil {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		switch m, err := decode(lines.Bytes()); {
		case err != nil:
			send(failure(m.ID, err))
		case m.isRequest():
			ctx, abort := context.WithCancel(ctx)
			aborts.put(string(m.ID), abort)
			serving.Go(func() {
				defer abort()
				response := s.respond(ctx, &request{m, client, send})
				if _, wanted := aborts.get(string(m.ID)); wanted {
					aborts.remove(string(m.ID))
					send(response)
				}
			})
		case m.Method == "notifications/cancelled":
			if abort, ok := aborts.get(string(m.Params.RequestID)); ok {
				aborts.remove(string(m.Params.RequestID))
				abort()
			}
		default:
			s.receive(m)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read from the client: %w", err)
	}
	return nil
}
