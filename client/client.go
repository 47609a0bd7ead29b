package client

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/sync/singleflight"

	"mcptask/internal/child"
	"mcptask/internal/wire"
)

// A Server is an HTTP endpoint if URL is set, and else a command to run.
type Server struct {
	URL    string
	Header http.Header

	Command []string
	Env     []string // added to this process's environment
	Dir     string
}

// An Era is a generation of the protocol.
type Era string

// The eras. In [Options], the zero Era takes the one in which the server's tasks work.
const (
	Modern Era = "modern" // 2026-07-28
	Legacy Era = "legacy" // 2025-11-25 and before
)

// Options tune a [Client]. The zero value works.
type Options struct {
	Era            Era
	Version        string            // of the program, as told to the server
	RequestTimeout time.Duration     // for requests that should answer promptly; 30 s if zero
	ResumeFor      time.Duration     // how long a cut legacy stream is tried again; 30 s if zero
	Transport      http.RoundTripper // [http.DefaultTransport] if nil
	Auth           auth.OAuthHandler
	Dial           Dialer // used in place of starting the server's Command
	Cache          Cache
	Profile        string            // a built-in job profile's name, or a profile as JSON
	Meta           map[string]string // added to each request's _meta, such as traceparent
	LogLevel       string            // the least level of the server's log messages; none if empty
	Notify         func(Notice)      // must not block
	Trace          io.Writer         // gets every frame, as JSON Lines
	// Stray gets a legacy question to a task that is not open here, as a handle
	// for [Task.Merge]. The server will not send it again.
	Stray func(Handle)
}

// A Dialer opens a stream of newline-delimited frames to a stdio server. With
// session empty, any instance of the server will do; otherwise it must be the
// one that an earlier call named, or the error is [ErrSessionGone].
type Dialer func(ctx context.Context, session string) (_ io.ReadWriteCloser, name string, _ error)

// A Cache keeps what a client learns about one server, under one set of
// credentials, for later clients. It may forget anything.
type Cache interface {
	Load(name string) []byte
	Store(name string, content []byte)
}

// A Notice is a message to show while work goes on. Text is the server's own.
type Notice struct {
	Level string // a log level, or empty for progress
	Text  string
}

// A Client talks to one server. It connects when first used, and is safe for
// concurrent use.
type Client struct {
	options  Options
	endpoint *wire.Endpoint // nil for a stdio server
	trace    *wire.Trace

	life         context.Context
	end          context.CancelFunc
	background   sync.WaitGroup
	once         singleflight.Group
	streams      atomic.Int32 // legacy GET streams
	streamWanted atomic.Bool  // by a session that was refused one
	results      atomic.Int32 // legacy tasks/result requests left open

	mu       sync.Mutex
	sessions map[sessionKey]*session
	retired  []*session
	catalog  *catalog
	distrust bool // of the cache, once it has been found stale
}

// New returns a client, which the caller must close.
func New(server Server, o Options) *Client {
	o.RequestTimeout = cmp.Or(o.RequestTimeout, 30*time.Second)
	if o.Notify == nil {
		o.Notify = func(Notice) {}
	}
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	if o.Dial == nil {
		o.Dial = server.start
	}
	c := &Client{options: o, trace: wire.NewTrace(o.Trace), sessions: map[sessionKey]*session{}}
	c.life, c.end = context.WithCancel(context.Background())
	if server.URL != "" {
		c.endpoint = &wire.Endpoint{
			URL: server.URL, Header: server.Header, Transport: o.Transport, Auth: o.Auth,
			Trace: c.trace, RetryFor: cmp.Or(o.ResumeFor, 30*time.Second),
		}
	}
	return c
}

func (s Server) start(_ context.Context, session string) (io.ReadWriteCloser, string, error) {
	if session != "" {
		return nil, "", ErrSessionGone
	}
	process, err := child.Start(s.Command, s.Env, s.Dir)
	return process, "", err
}

// Close drops the connections and ends a server that the client started.
// Work on any other server goes on.
func (c *Client) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.background.Wait()
	var closing sync.WaitGroup
	for _, s := range c.sessions {
		c.retired = append(c.retired, s)
	}
	for _, s := range c.retired {
		if s.negotiated || s.web == nil {
			closing.Go(s.close)
		}
	}
	closing.Wait()
}

// spawn runs f until Close at the latest, and reports whether it was started.
func (c *Client) spawn(f func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return false
	}
	c.background.Go(f)
	return true
}

// shared runs f once for all who ask for key at the same time. Each waits only
// as long as its own ctx allows.
func shared[T any](ctx context.Context, c *Client, key string, f func(context.Context) (T, error)) (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	started := c.spawn(func() {
		defer close(done)
		var v any
		v, err, _ = c.once.Do(key, func() (any, error) { return f(c.life) })
		value = v.(T)
	})
	var zero T
	if !started {
		return zero, errorf(Unreachable, "the client is closed")
	}
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return zero, readFault(&wire.Error{Err: context.Cause(ctx), Unsent: true})
	}
}

// Request sends any request, once, and returns its result as it came. If the
// server refuses it, the error's kind is [Failure].
func (c *Client) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	var result []byte
	err := c.withSession(ctx, func(s *session) error {
		request, err := s.rawRequest(method, params)
		if err != nil {
			return err
		}
		s.holdsWork.Store(true) // it may have made a task
		s.unattended.Add(1)
		defer s.unattended.Add(-1)
		result, err = s.conn.Call(ctx, request)
		return callFault(err)
	})
	return result, err
}
