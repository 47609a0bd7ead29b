package keeper

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// socketCheckInterval is how often a keeper looks whether its socket is still there.
const socketCheckInterval = 30 * time.Second

// A listener is a keeper's socket. It makes the socket anew if that stays away, as
// it does after something has cleaned the temporary folder.
type listener struct {
	socket string

	mu   sync.Mutex
	open []net.Listener // a socket that was only moved away may come back
}

func listen(socket string) (*listener, error) {
	first, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	return &listener{socket: socket, open: []net.Listener{first}}, nil
}

// serve passes each connection to accept, until the listener is closed.
func (l *listener) serve(ctx context.Context, checkInterval time.Duration, accept func(net.Conn)) {
	var loops sync.WaitGroup
	defer loops.Wait()
	start := func(socket net.Listener) { loops.Go(func() { acceptAll(socket, accept) }) }
	l.mu.Lock()
	for _, socket := range l.open {
		start(socket)
	}
	l.mu.Unlock()
	for wasMissing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkInterval):
		}
		_, err := os.Lstat(l.socket)
		missing := errors.Is(err, fs.ErrNotExist)
		if missing && wasMissing {
			l.listenAgain(start)
		}
		wasMissing = missing
	}
}

func acceptAll(socket net.Listener, accept func(net.Conn)) {
	for {
		conn, err := socket.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
		default:
			accept(conn)
		}
	}
}

// listenAgain leaves any failure to the next check.
func (l *listener) listenAgain(start func(net.Listener)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dir := filepath.Dir(l.socket)
	_ = os.Mkdir(dir, 0o700)
	if l.open == nil || !isPrivate(dir) {
		return
	}
	if socket, err := net.Listen("unix", l.socket); err == nil {
		l.open = append(l.open, socket)
		start(socket)
	}
}

func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, socket := range l.open {
		socket.Close()
	}
	l.open = nil
}
