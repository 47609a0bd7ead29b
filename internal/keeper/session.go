package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"mcptask/client"
	"mcptask/internal/digest"
)

// A Session is one command's use of a named session with one server. The
// commands that name the same session share one keeper.
type Session struct {
	Sessions Sessions
	Name     string
	Server   string        // how records name it
	Folder   string        // the journal's, which tells servers apart
	Idle     time.Duration // if zero, that of the running session, or [DefaultIdle]
	Warn     func(message string)

	mu     sync.Mutex
	joined time.Time // when the session began that this command is in
	lost   error
}

// DefaultIdle is how long a session lasts with no command and no unfinished work.
const DefaultIdle = 30 * time.Minute

func (s *Session) file() sessionFile { return s.Sessions.file(s.Name, s.Folder) }

// StartedAt returns when the session began, or zero if it is not open.
func (s *Session) StartedAt() time.Time {
	record, _ := s.file().read()
	if record == nil || !record.isOpen() {
		return time.Time{}
	}
	return record.StartedAt
}

// join connects to the session's keeper, and starts one if there is none. A
// command that has met a lost session never goes on in a new one.
func (s *Session) join(ctx context.Context, l launch) (*pipe, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil {
		return nil, s.lost
	}
	p, err := s.joinRunning(ctx)
	if errors.Is(err, client.ErrSessionGone) {
		p, err = s.joinOrStart(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	record, err := s.file().read()
	if err == nil && (record == nil || !s.joined.IsZero() && !s.joined.Equal(record.StartedAt)) {
		s.lost = s.lostError("it ended while this command was using it")
		err = s.lost
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	s.joined = record.StartedAt
	if s.Idle > 0 {
		p.tell(idleMethod, s.Idle)
	}
	return p, nil
}

func (s *Session) joinRunning(ctx context.Context) (*pipe, error) {
	record, err := s.file().read()
	if err != nil {
		return nil, err
	}
	if record == nil || record.Ending != "" {
		return nil, client.ErrSessionGone
	}
	return reconnect(ctx, record.Socket, wantsToJoin)
}

// joinOrStart holds the session's lock, so that commands that come at once start one server.
func (s *Session) joinOrStart(ctx context.Context, l launch) (*pipe, error) {
	unlock, err := s.file().lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := s.joinRunning(ctx)
	if !errors.Is(err, client.ErrSessionGone) {
		return p, err
	}
	startedAt := time.Now().UTC()
	old, err := s.file().read()
	switch {
	case err != nil:
		return nil, err
	case old == nil && !s.joined.IsZero():
		s.lost = s.lostError("it was closed")
		return nil, s.lost
	case old == nil:
	case old.Ending == neverOpened:
		startedAt = old.StartedAt // some servers exit at the probe, and are started again
	case old.Ending == endedIdle:
		s.Warn(fmt.Sprintf("the session %q had ended after its idle time, so it starts anew, without its earlier state", s.Name))
	default:
		s.lost = s.lostError(cmp.Or(old.Reason, "its keeper was ended"))
		if s.joined.IsZero() { // else this command saw it go, and the next is yet to hear
			s.file().remove()
		}
		return nil, s.lost
	}
	if old != nil {
		awaitExit(ctx, old.Socket) // its server may hold a lock that the new one needs
	}
	return s.start(ctx, l, startedAt)
}

func (s *Session) lostError(reason string) error {
	return &client.Error{Kind: client.NotFound, Message: fmt.Sprintf(
		"the session %q was lost, and its state with it. Nothing was sent, and the next command starts it anew. The cause: %s", s.Name, reason)}
}

func (s *Session) start(ctx context.Context, l launch, startedAt time.Time) (*pipe, error) {
	dir, err := socketFolder(filepath.Dir(string(s.Sessions)))
	if err != nil {
		return nil, err
	}
	l.SocketPrefix = filepath.Join(dir, digest.Of("session", string(s.file()))[:12]+"-")
	info := SessionInfo{Name: s.Name, Server: s.Server, StartedAt: startedAt, LastUsedAt: startedAt}
	l.Session = &sessionLaunch{File: s.file(), Info: info, Idle: cmp.Or(s.Idle, DefaultIdle)}
	return spawn(ctx, l)
}

// awaitExit gives a keeper that is closing the time to end its server.
func awaitExit(ctx context.Context, socket string) {
	for deadline := time.Now().Add(exchangeTimeout); !isDead(socket) && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}
