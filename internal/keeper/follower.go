package keeper

import (
	"context"
	"io"
	"net"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/run"
	"mcptask/internal/wire"
	"mcptask/poll"
)

// retryFor is how long a server that does not answer is held.
const retryFor = time.Hour

// A follower is the keeper's own client. It stores how work ends.
type follower struct {
	runner *run.Runner
	server *run.Server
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
		runner: run.New(ctx, run.Options{Journal: j, Observer: ended, Poll: poll.Options{RetryFor: retryFor, Concurrency: 8}}),
		server: &run.Server{Client: client.New(client.Server{}, client.Options{Profile: config.Profile, Dial: dial})},
	}
}

func (f *follower) follow(e journal.Entry, stored bool) {
	f.runner.Follow(run.Target{Server: f.server, Entry: &e, Stored: stored}, run.Goal{First: run.Watch})
}

func (f *follower) close() {
	f.runner.Wait()
	f.server.Client.Close()
}

// onEnding is a [run.Observer] with nobody to tell of anything else.
type onEnding func(*run.Record)

func (ended onEnding) Ended(r *run.Record) error { ended(r); return nil }
func (onEnding) Changed(*run.Record, bool)       {}
func (onEnding) Unprinted(*run.Record)           {}
func (onEnding) Note(string)                     {}
func (onEnding) Warn(string)                     {}
