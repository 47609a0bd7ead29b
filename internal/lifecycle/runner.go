// Package lifecycle is the life of a piece of work: key, intent, submission, journal,
// answers and the wait. It is the same for every style of server.
package lifecycle

import (
	"context"
	"errors"
	"sync"
	"time"

	"mcptask/client"
	"mcptask/internal/answer"
	"mcptask/internal/journal"
	"mcptask/internal/save"
	"mcptask/poll"
)

// A Server is where work runs.
type Server struct {
	Origin *journal.Server
	Client *client.Client
	// Err is why there is no Client. Stored results can be read without one.
	Err    error
	Keeper Keeper      // may be nil
	Saver  *save.Saver // nil unless files are wanted

	health health
}

// A Keeper sees to it that a server can still be reached after this process has gone.
type Keeper interface {
	// Keep is called before unfinished work is stored.
	Keep(*journal.Entry)
	// Release is called after its ending is.
	Release(*journal.Entry)
}

// An Observer hears of the work. Its methods may be called concurrently.
type Observer interface {
	// Changed gets work whose status or message is new, short of its last record.
	Changed(_ *Record, newStatus bool)
	// Ended gets the last record of each piece of work. An error means that it
	// could not be printed.
	Ended(*Record) error
	// Unprinted then gets the record again, with what that means for it.
	Unprinted(*Record)
	Note(progress string)
	Warn(message string)
}

// Options are the same for all the work of a [Runner].
type Options struct {
	Journal      *journal.Journal
	Answers      *answer.Policy
	Observer     Observer
	Poll         poll.Options // its concurrency also bounds unfinished submissions
	FailFast     bool         // stop at the first ending that is not a success
	Any          bool         // stop at the first ending
	CancelOnExit bool         // cancel the work that is left at a stop
	// Ephemeral says that the journal may not outlive this machine, as in CI.
	Ephemeral bool
}

// cancelPatience bounds all the cancelling at a stop.
const cancelPatience = 10 * time.Second

// A Runner drives any amount of work on any number of servers.
type Runner struct {
	Options
	parent   context.Context
	ctx      context.Context // also ends when the wait is decided
	stop     context.CancelCauseFunc
	active   sync.WaitGroup
	slots    chan struct{}
	cancelBy func() time.Time
	warned   sync.Map
	checked  map[checkedKey]*Submission

	mu      sync.Mutex
	lanes   map[*Server]*poll.Lane
	exit    int
	decided bool // by FailFast or Any
}

// New returns a runner whose work is left, with its records, when ctx ends.
func New(ctx context.Context, o Options) *Runner {
	r := &Runner{Options: o, parent: ctx, lanes: map[*Server]*poll.Lane{}, slots: make(chan struct{}, max(o.Poll.Concurrency, 1))}
	r.checked = map[checkedKey]*Submission{}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	r.cancelBy = sync.OnceValue(func() time.Time { return time.Now().Add(cancelPatience) })
	return r
}

// Submit starts new work, once there is room. It reports false, and starts
// nothing, if the runner has been stopped.
func (r *Runner) Submit(s *Submission, goal Goal) bool {
	select {
	case r.slots <- struct{}{}:
	case <-r.ctx.Done():
	}
	if r.ctx.Err() != nil {
		r.count(ExitCode(context.Cause(r.ctx)), false)
		return false
	}
	r.start(&work{server: s.Server, goal: goal, submission: s, entry: &journal.Entry{Server: s.Server.Origin, Tool: s.Tool, Key: s.Key}})
	return true
}

// A Target is work that exists, or may.
type Target struct {
	Server *Server
	Entry  *journal.Entry
	Stored bool    // the entry is the journal's
	Record *Record // the record that named it, if one did
}

// Follow takes up work that was submitted earlier.
func (r *Runner) Follow(t Target, goal Goal) {
	r.start(&work{server: t.Server, goal: goal, entry: t.Entry, stored: t.Stored, given: t.Record, exists: true})
}

func (r *Runner) start(w *work) {
	r.mu.Lock()
	needs := w.server
	if w.entry.Status.Ended() {
		needs = nil // a stored result waits for no server
	}
	if r.lanes[needs] == nil {
		r.lanes[needs] = poll.NewLane(r.ctx, r.Poll)
	}
	w.Runner, w.lane = r, r.lanes[needs]
	r.mu.Unlock()
	r.active.Add(1)
	w.loop = w.lane.Add(w.step, w.finish)
	w.loop.Wake()
}

// Wait returns the exit code, once all work has had its last record.
func (r *Runner) Wait() int {
	r.active.Wait()
	for _, lane := range r.lanes {
		lane.Close()
	}
	r.stop(nil)
	return r.exit
}

// errDecided stops the work that is left when another piece has decided the exit code.
var errDecided = errors.New("other work ended the wait")

// decide reports whether other work has decided the wait, and else whether this ending does.
func (r *Runner) decide(exit int) (byOther, byThis bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.decided || r.ctx.Err() != nil {
		return r.decided, false
	}
	if r.decided = r.Any || (r.FailFast && exit != 0); r.decided {
		r.stop(errDecided)
	}
	return false, r.decided
}

func (r *Runner) count(exit int, deciding bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if deciding {
		r.exit = exit
	} else if !r.decided {
		r.exit = Gravest(r.exit, exit)
	}
}

// warnOnce keeps ten thousand tasks from giving one warning each.
func (r *Runner) warnOnce(topic, message string) {
	if _, again := r.warned.LoadOrStore(topic, true); !again {
		r.Observer.Warn(message)
	}
}
