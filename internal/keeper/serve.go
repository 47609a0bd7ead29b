package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"mcptask/internal/child"
	"mcptask/internal/config"
	"mcptask/internal/journal"
	"mcptask/internal/secret"
	"mcptask/internal/wire"
)

// A keeper is the background process.
type keeper struct {
	listener *listener
	server   io.ReadWriteCloser
	output   *serverOutput
	relay    *relay
	holds    *holds
	life     *lifetime
	ended    chan struct{} // the server is gone and the socket with it
}

// Serve is the life of a keeper that a [Dialer] has started.
func Serve(ctx context.Context, stdin io.Reader, stdout io.WriteCloser) error {
	var l launch
	if err := json.NewDecoder(stdin).Decode(&l); err != nil {
		return err
	}
	secret.Add(l.Secrets...)
	secret.Add(config.EnvSecrets(os.Environ())...)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	k, err := open(ctx, l, stop)
	if err != nil {
		_ = json.NewEncoder(stdout).Encode(readiness{Error: err.Error(), Temporary: isOutOfResources(err)})
		return err
	}
	_ = json.NewEncoder(stdout).Encode(readiness{Socket: k.listener.socket}) // if the starter has gone, so has its input
	stdout.Close()
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		k.life.leave(wantsToResume)
	}()
	k.run(ctx)
	return nil
}

func open(ctx context.Context, l launch, stop func()) (_ *keeper, err error) {
	k := &keeper{output: newServerOutput(), ended: make(chan struct{})}
	j, err := journal.Open(l.JournalURL, l.Journal)
	if err != nil {
		return nil, err
	}
	l.Socket = l.SocketPrefix + ownTag() + socketSuffix
	if k.listener, err = listen(l.Socket); err != nil {
		return nil, err
	}
	if k.server, err = child.StartLogged(l.Command, l.Env, l.Dir, k.output.addStderr); err != nil {
		k.listener.close()
		return nil, err
	}
	k.relay = newRelay(k.server, k.output, l.Session != nil)
	// Until its standard input closes, the starter counts as a visitor.
	k.life = &lifetime{server: k.relay.state, stop: stop, session: l.Session, visitors: 1, starting: true}
	if s := l.Session; s != nil {
		k.life.record = sessionRecord{SessionInfo: s.Info, Socket: l.Socket}
		if err := s.File.write(k.life.record); err != nil {
			k.listener.close()
			k.server.Close()
			return nil, fmt.Errorf("a session needs a state folder that can be written: %w", err)
		}
	}
	k.life.hasWork = func() bool { return !k.holds.isEmpty() }
	k.holds = newHolds(ctx, l.Config, j, k.relay, func() { k.life.review() })
	return k, nil
}

func (k *keeper) run(ctx context.Context) {
	go func() {
		k.relay.readServer()
		k.holds.dropAll()
	}()
	var visits sync.WaitGroup
	visits.Go(func() {
		k.listener.serve(ctx, func(conn net.Conn) { visits.Go(func() { k.visit(ctx, conn) }) })
	})

	<-ctx.Done()
	k.life.end()
	k.holds.close()
	k.server.Close()
	k.listener.close() // only now, so that whoever comes meanwhile hears that we are ending
	close(k.ended)
	visits.Wait()
}

// visit serves one command.
func (k *keeper) visit(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	greeting := make([]byte, 1)
	_ = conn.SetReadDeadline(time.Now().Add(exchangeTimeout))
	if _, err := io.ReadFull(conn, greeting); err != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	want := greeting[0]
	// If the peer has gone, the read after each greeting says so.
	if want == wantsOutput {
		_, _ = conn.Write(greeting)
		k.output.showStart(ctx, conn)
		return
	}
	admitted, ended := k.life.admit(want)
	if ended {
		_, _ = conn.Write([]byte{hasEnded})
	}
	if !admitted {
		return
	}
	_, _ = conn.Write(greeting)
	if want == wantsToClose {
		fmt.Fprintln(conn, k.holds.count())
		k.life.end()
	} else {
		k.relayFor(ctx, conn, want)
	}
	if k.life.leave(want) {
		<-k.ended
	}
}

// relayFor relays for one command, and then takes over the work that it left.
func (k *keeper) relayFor(ctx context.Context, conn net.Conn, want byte) {
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	kept := map[journal.Ref]string{}
	k.relay.serve(conn, want, func(f wire.Frame) {
		var entry journal.Entry
		var ref journal.Ref
		var idle time.Duration
		switch {
		case f.Method == wire.KeepMethod && json.Unmarshal(f.Params, &entry) == nil:
			k.holds.keep(&entry)
			kept[entry.Ref()] = serverID(&entry)
			k.relay.keepResult(serverID(&entry))
		case f.Method == wire.ReleaseMethod && json.Unmarshal(f.Params, &ref) == nil:
			k.holds.drop(ref)
			k.relay.dropResult(kept[ref])
			delete(kept, ref)
		case f.Method == idleMethod && json.Unmarshal(f.Params, &idle) == nil:
			k.life.setIdle(idle)
		}
	})
	for ref := range kept {
		k.holds.follow(ref)
	}
	if k.holds.isEmpty() {
		k.relay.dropOrphanReplies()
	}
}

// serverID is the entry's id without the suffix that tells it from other work with the same.
func serverID(e *journal.Entry) string {
	const suffixSize = len("~abcdef")
	if cut := len(e.ID) - suffixSize; cut > 0 && e.ID[cut] == '~' {
		return e.ID[:cut]
	}
	return e.ID
}

func (h *holds) count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.work)
}
