package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"mcptask/internal/wire"
)

// A session is one conversation with the server, in one era.
type session struct {
	client *Client
	conn   wire.Conn
	web    *wire.HTTP   // conn, if it is HTTP
	stream *wire.Stream // conn, if it is not
	id     string       // a legacy session's, or a stdio instance's
	era    Era
	info   Info

	negotiated bool // by this process, rather than joined
	remembered bool // the era is from the cache, and may be stale
	holdsWork  atomic.Bool
	unattended atomic.Int32 // requests in flight whose questions nobody would answer

	hub        hub
	listener   listener
	subscriber subscriber
}

// A sessionKey asks for a session. The zero key asks for the negotiated one.
type sessionKey struct {
	era          Era
	id, protocol string
	forTask      bool // the era is known to be the right one
}

// session returns the session for key, opening it if need be.
func (c *Client) session(ctx context.Context, key sessionKey) (*session, error) {
	stateless := key.forTask && key.era == Modern && c.endpoint != nil
	if key.id == "" && !stateless {
		key = sessionKey{era: cmp.Or(key.era, c.options.Era)}
	}
	key.forTask = stateless
	if s := c.opened(key); s != nil {
		return s, nil
	}
	return shared(ctx, c, fmt.Sprint("session ", key), func(ctx context.Context) (s *session, err error) {
		if s = c.opened(key); s != nil {
			return s, nil
		}
		if key.id != "" || stateless {
			s, err = c.rejoin(ctx, key)
		} else {
			s, err = c.negotiate(ctx, key.era)
		}
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sessions[key] = s
		return s, nil
	})
}

// opened returns a live session that fits key, if there is one.
func (c *Client) opened(key sessionKey) *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sessions[key]; s != nil {
		return s
	}
	if s := c.sessions[sessionKey{era: c.options.Era}]; s != nil && s.era == key.era && (key.id == "" || key.id == s.id) {
		return s
	}
	return nil
}

func (c *Client) rejoin(ctx context.Context, key sessionKey) (*session, error) {
	s, err := c.dial(ctx, key.id)
	if err != nil {
		return nil, err
	}
	s.id, s.era, s.info = key.id, key.era, Info{Era: key.era, ProtocolVersion: key.protocol}
	if s.web != nil && s.era == Legacy {
		s.web.Join(key.id, key.protocol)
	}
	return s, nil
}

// dial opens a conversation in which nothing has been said yet.
func (c *Client) dial(ctx context.Context, instance string) (*session, error) {
	s := &session{client: c}
	if c.endpoint != nil {
		s.web = c.endpoint.Open(s.receive)
		s.conn = s.web
		return s, nil
	}
	pipe, name, err := c.options.Dial(ctx, instance)
	if e, ok := errors.AsType[*Error](err); ok {
		return nil, e
	} else if err != nil {
		return nil, readFault(&wire.Error{Err: err, Unsent: true, Permanent: true})
	}
	// The server may speak at once, and a reply needs s.conn.
	ready := make(chan struct{})
	defer close(ready)
	s.id = name
	s.stream = wire.NewStream(pipe, func(f wire.Frame, via *wire.Request) {
		<-ready
		s.receive(f, via)
	}, c.trace)
	s.conn = s.stream
	c.spawn(func() {
		select {
		case <-s.stream.Dead():
			s.hub.wakeAll()
		case <-c.life.Done():
		}
	})
	return s, nil
}

// withSession runs use in the negotiated session, and once more if the server
// turned it away for a lost session or a stale era.
func (c *Client) withSession(ctx context.Context, use func(*session) error) error {
	s, err := c.session(ctx, sessionKey{})
	if err != nil {
		return err
	}
	if err = use(s); err == nil || !c.heal(ctx, s, err) {
		return err
	}
	if s, err = c.session(ctx, sessionKey{}); err != nil {
		return err
	}
	return use(s)
}

// heal replaces s if err shows that it is of no more use, and reports whether
// the request provably did not run.
func (c *Client) heal(ctx context.Context, s *session, err error) bool {
	w := asError(err).cause
	if c.retireIfLost(s, err) {
		return s.web != nil || w.Unsent
	}
	if w == nil || w.Unsent || !s.remembered || (isOutage(w) && !w.Refused()) {
		return false
	}
	c.Forget()
	if w.Status/100 != 4 && !refusesRequest(w.Code()) {
		return false // a lenient legacy server may have run it
	}
	fresh, err := c.session(ctx, sessionKey{})
	return err == nil && fresh.era != s.era
}

// lost reports whether err shows that the session has ended.
func (s *session) lost(err error) bool {
	w, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return false
	}
	if s.web != nil {
		return s.id != "" && sessionRefused(w)
	}
	return w.RPC == nil && s.dead()
}

func (s *session) dead() bool {
	if s.stream == nil {
		return false
	}
	select {
	case <-s.stream.Dead():
		return true
	default:
		return false
	}
}

func (c *Client) retireIfLost(s *session, err error) bool {
	lost := s.lost(err)
	if lost {
		c.retire(s)
	}
	return lost
}

// retire keeps new work out of s. Whoever is in it may go on.
func (c *Client) retire(s *session) {
	s.holdsWork.Store(true) // nothing to end
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, open := range c.sessions {
		if open == s {
			delete(c.sessions, key)
			c.retired = append(c.retired, s)
		}
	}
}

// close ends a legacy session only if it never held work: most servers show a
// task to no other.
func (s *session) close() {
	if s.web != nil && s.id != "" && s.negotiated && !s.holdsWork.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
		defer cancel()
		s.web.End(ctx)
	}
	s.conn.Close()
}
