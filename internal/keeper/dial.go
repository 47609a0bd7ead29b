package keeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcptask/client"
	"mcptask/internal/child"
	"mcptask/internal/digest"
	"mcptask/internal/journal"
	"mcptask/internal/wire"
)

// A Dialer reaches one stdio server's keepers, and starts one if need be.
type Dialer struct {
	Config Config
	Era    client.Era // a server that was opened in one era may refuse the other
	// CannotStart, if set, is the answer to whoever needs a new server.
	CannotStart error

	pipes sync.Map // of *pipe, by socket
}

// Dial is a [client.Dialer]. A session is the path of a keeper's socket.
func (d *Dialer) Dial(ctx context.Context, session string) (io.ReadWriteCloser, string, error) {
	var p *pipe
	var err error
	if session == "" {
		p, err = d.find(ctx)
	} else {
		p, err = resume(ctx, session)
	}
	if err != nil {
		return nil, "", err
	}
	d.pipes.Store(p.socket, p)
	return p, p.socket, nil
}

func resume(ctx context.Context, socket string) (*pipe, error) {
	if !IsSession(socket) || !isPrivate(filepath.Dir(socket)) {
		return nil, client.ErrSessionGone
	}
	conn, err := connect(ctx, socket, wantsToResume)
	if timeout, ok := errors.AsType[net.Error](err); err == nil || ok && timeout.Timeout() {
		return conn, err
	}
	removeIfDead(socket, err)
	return nil, client.ErrSessionGone
}

// find returns a keeper that takes new work.
func (d *Dialer) find(ctx context.Context) (*pipe, error) {
	if d.CannotStart != nil {
		return nil, d.CannotStart
	}
	dir, err := socketFolder(filepath.Dir(string(d.Config.Journal)))
	if err != nil {
		return nil, err
	}
	prefix := d.identity() + "-"
	files, _ := os.ReadDir(dir) // if it cannot be read, there is none to share
	for _, file := range files {
		if socket := filepath.Join(dir, file.Name()); strings.HasPrefix(file.Name(), prefix) {
			conn, err := connect(ctx, socket, wantsToStart)
			if err == nil {
				return conn, nil
			}
			removeIfDead(socket, err)
		}
	}
	config := d.Config
	config.Socket = filepath.Join(dir, prefix+rand.Text()[:12]+".sock")
	return spawn(ctx, config)
}

// identity is the same for two commands only if they would start the same server.
func (d *Dialer) identity() string {
	env := slices.DeleteFunc(child.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "MCPTASK_") || slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL", "TRACEPARENT"}, name)
	})
	slices.Sort(env)
	cwd, _ := os.Getwd()
	return digest.Of(fmt.Sprintf("%q", d.Config), fmt.Sprintf("%q", env), cwd, string(d.Era))[:12]
}

// Keep implements [lifecycle.Keeper]. Work with no tool was made elsewhere, and does
// not depend on this server.
func (d *Dialer) Keep(e *journal.Entry) {
	if p, ok := d.pipes.Load(e.Session()); ok && e.Tool != "" {
		p.(*pipe).tell(wire.KeepMethod, e)
	}
}

// Release implements [lifecycle.Keeper]. Ended work names no session, so all are told.
func (d *Dialer) Release(e *journal.Entry) {
	for _, p := range d.pipes.Range {
		p.(*pipe).tell(wire.ReleaseMethod, e.Ref())
	}
}
