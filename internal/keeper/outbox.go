package keeper

import (
	"io"
	"net"
	"sync"
)

// maxBacklog is how many lines may wait before those that can be spared are dropped.
const maxBacklog = 10_000

// An outbox writes lines in the background, so that a reader that has stopped
// holds up nobody else.
type outbox struct {
	w io.Writer

	mu      sync.Mutex
	backlog net.Buffers
	writing bool
}

func (o *outbox) send(line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.backlog = append(o.backlog, line, []byte("\n"))
	if !o.writing {
		o.writing = true
		go o.flush()
	}
}

func (o *outbox) sendUnlessBehind(line []byte) {
	o.mu.Lock()
	behind := len(o.backlog) > 2*maxBacklog
	o.mu.Unlock()
	if !behind {
		o.send(line)
	}
}

func (o *outbox) flush() {
	for {
		o.mu.Lock()
		lines := o.backlog
		o.backlog, o.writing = nil, len(lines) > 0
		o.mu.Unlock()
		if len(lines) == 0 {
			return
		}
		_, _ = lines.WriteTo(o.w) // whoever reads from the other side finds it gone
	}
}
