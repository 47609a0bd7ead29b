// Package keeper lets a stdio server outlive the command that started it, since
// its tasks would die with it.
//
// Every stdio server is the child of a keeper: a background copy of this
// program, which commands reach through an owner-only socket. When a command
// leaves, the keeper follows the work that it was asked to keep, stores each
// result in the journal, and exits with the server once nothing is left.
package keeper

import (
	"time"

	"mcptask/internal/journal"
)

// Command is the hidden command that must call [Serve].
const Command = "keeper"

// A Config is what a keeper is started with. It goes by standard input,
// because it may hold secrets.
type Config struct {
	Command []string
	Env     []string
	Dir     string
	Profile string
	Journal journal.Dir
	Socket  string
}

// A peer's first byte says what it wants. The keeper sends it back, or hangs up.
const (
	wantsToStart  = 's' // granted to one peer at a time, so that fewer could be meant by a question
	wantsToResume = 'r'
	startedIt     = 'i' // the first to start work is the one who started the keeper
)

// patience bounds each exchange with a keeper: its start, a greeting, a goodbye.
const patience = 10 * time.Second
