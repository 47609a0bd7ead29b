package keeper

import (
	"io"
	"net"
	"os"
	"time"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// A pipe is a connection to a keeper. Each Write goes out whole.
type pipe struct {
	*net.UnixConn
	socket string
	exited <-chan error // nil unless the keeper is our child
}

// tell fails only if the keeper is gone, which the next look will find.
func (p *pipe) tell(method string, params any) {
	encoded, _ := jsonx.Marshal(params)
	_, _ = p.Write(append(encode(wire.Frame{Method: method, Params: encoded}), '\n'))
}

// Close waits for the keeper to hang up, which it does only after it has ended
// a server that is no longer needed.
func (p *pipe) Close() error {
	_ = p.SetDeadline(time.Now().Add(patience))
	_ = p.CloseWrite()
	_, _ = io.Copy(io.Discard, p.UnixConn)
	if _, err := os.Lstat(p.socket); err != nil && p.exited != nil {
		select { // in many containers, nobody else would reap it
		case <-p.exited:
		case <-time.After(time.Second):
		}
	}
	return p.UnixConn.Close()
}
