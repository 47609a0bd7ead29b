package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"mcptask/internal/child"
	"mcptask/internal/journal"
	"mcptask/internal/wire"
)

// A keeper is the background process.
type keeper struct {
	relay *relay
	holds *holds
	stop  context.CancelFunc
	ended chan struct{} // the server is gone and the socket with it

	mu       sync.Mutex
	visitors int
	starting bool // a peer has the right to start work
	closing  bool
}

// Serve is the life of a keeper that a [Dialer] has started.
func Serve(ctx context.Context, stdin io.Reader, stdout io.WriteCloser) error {
	config, listener, server, err := open(stdin)
	if err != nil {
		fmt.Fprint(stdout, err)
		return err
	}
	stdout.Close()

	ctx, stop := context.WithCancel(ctx)
	k := &keeper{relay: newRelay(server), stop: stop, ended: make(chan struct{}), visitors: 1, starting: true}
	k.holds = newHolds(ctx, config, k.relay, func() { k.leave(0) })
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		k.leave(1)
	}()
	go func() {
		k.relay.readServer()
		k.holds.dropAll()
	}()
	var visits sync.WaitGroup
	visits.Go(func() {
		for {
			conn, err := listener.Accept()
			if ctx.Err() != nil {
				return
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // out of descriptors, for now
				continue
			}
			visits.Go(func() { k.visit(ctx, conn) })
		}
	})

	<-ctx.Done()
	listener.Close()
	k.holds.close()
	server.Close()
	close(k.ended)
	visits.Wait()
	return nil
}

func open(stdin io.Reader) (config Config, _ net.Listener, _ *child.Process, _ error) {
	if err := json.NewDecoder(stdin).Decode(&config); err != nil {
		return config, nil, nil, err
	}
	listener, err := net.Listen("unix", config.Socket)
	if err != nil {
		return config, nil, nil, err
	}
	server, err := child.Start(config.Command, config.Env, config.Dir)
	if err != nil {
		listener.Close()
	}
	return config, listener, server, err
}

// visit serves one command, and then takes over the work that it left.
func (k *keeper) visit(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	want := make([]byte, 1)
	if _, err := io.ReadFull(conn, want); err != nil || !k.admit(want[0]) {
		return
	}
	_, _ = conn.Write(want) // if the peer has gone, the next read says so

	kept := map[journal.Ref]bool{}
	k.relay.serve(conn, want[0], func(f wire.Frame) {
		var entry journal.Entry
		var ref journal.Ref
		switch {
		case f.Method == wire.KeepMethod && json.Unmarshal(f.Params, &entry) == nil:
			k.holds.keep(&entry)
			kept[entry.Ref()] = true
		case f.Method == wire.ReleaseMethod && json.Unmarshal(f.Params, &ref) == nil:
			k.holds.drop(ref)
			delete(kept, ref)
		}
	})
	for ref := range kept {
		k.holds.follow(ref)
	}
	if want[0] != wantsToResume {
		k.mu.Lock()
		k.starting = false
		k.mu.Unlock()
	}
	if k.leave(1) {
		<-k.ended
	}
}

func (k *keeper) admit(want byte) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closing || want == wantsToStart && (k.starting || k.relay.hasEnded()) {
		return false
	}
	k.starting = k.starting || want == wantsToStart
	k.visitors++
	return true
}

// leave counts visitors out, and reports whether that ends the keeper.
func (k *keeper) leave(visitors int) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.visitors -= visitors; k.visitors == 0 && k.holds.isEmpty() {
		k.closing = true
		k.stop()
	}
	return k.closing
}
