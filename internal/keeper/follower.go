package keeper

import (
	"context"
	"io"
	"net"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
	"mcptask/internal/wire"
	"mcptask/poll"
)

// retryFor is how long a server that does not answer is held.
const retryFor = time.Hour

// A follower is the keeper's own client. It stores how work ends.
type follower struct {
	runner *lifecycle.Runner
	server *lifecycle.Server
}

func newFollower(ctx context.Context, config Config, j *journal.Journal, relay *relay, ended onEnding) *follower {
	dial := func(_ context.Context, session string) (io.ReadWriteCloser, string, error) {
		if session != config.Socket {
			return nil, "", client.ErrSessionGone
		}
		ours, theirs := net.Pipe()
		go relay.serve(theirs, wantsToResume, func(wire.Frame) {})
		return ours, session, nil
	}
	return &follower{
		runner: lifecycle.New(ctx, lifecycle.Options{Journal: j, Observer: ended, Poll: poll.Options{RetryFor: retryFor, Concurrency: 8}}),
		server: &lifecycle.Server{Client: client.New(client.Server{}, client.Options{Profile: config.Profile, Dial: dial})},
	}
}

func (f *follower) follow(e journal.Entry) {
	f.runner.Follow(lifecycle.Target{Server: f.server, Entry: &e}, lifecycle.Goal{First: lifecycle.Watch})
}

func (f *follower) close() {
	f.runner.Wait()
	f.server.Client.Close()
}

// onEnding is a [lifecycle.Observer] with nobody to tell of anything else.
type onEnding func(*lifecycle.Record)

func (ended onEnding) Ended(r *lifecycle.Record) error { ended(r); return nil }
func (onEnding) Changed(*lifecycle.Record, bool)       {}
func (onEnding) Unprinted(*lifecycle.Record)           {}
func (onEnding) Note(string)                           {}
func (onEnding) Warn(string)                           {}
