package engine

import (
	"cmp"
	"context"

	"mcptask/internal/lifecycle"
	"mcptask/internal/servers"
)

// defaultConcurrency bounds the requests that one server gets at once.
const defaultConcurrency = 32

// Drive runs all the work that start hands to a runner, on the pool's journal,
// and returns the gravest exit code. Every method of [Engine] goes through it,
// and so does every command of mcptask that runs work.
//
// Its types are internal, so other programs cannot call it, and it may change.
func Drive(ctx context.Context, pool *servers.Pool, o lifecycle.Options, start func(*lifecycle.Runner) error) (exit int, _ error) {
	o.Journal, o.KeyWarning = pool.Journal, pool.KeyWarning()
	o.Poll.Concurrency = cmp.Or(o.Poll.Concurrency, defaultConcurrency)
	o.KeepLogs, o.TakeRequests = true, true
	runner := lifecycle.New(ctx, o)
	err := start(runner)
	return runner.Wait(), err
}
