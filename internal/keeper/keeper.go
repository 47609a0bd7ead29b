// Package keeper holds what must outlive the command that began it.
//
// A keeper is a background copy of this program. It gets its orders and credentials
// on standard input, stores what it learns in the journal, and exits once nothing is
// left to hold. It holds one of three things:
//
//   - A stdio server, whose tasks would die with it ([Dialer]). Commands reach it
//     through an owner-only socket, and the keeper follows the work that they leave.
//     Under a name, it is a [Session], and also waits out an idle time.
//   - A named HTTP session, in the same way ([Sharer]).
//   - A detached call, as its sender ([StartCall]).
package keeper

import (
	"encoding/json"
	"time"
)

// Command is the hidden command that must call [Serve].
const Command = "keeper"

// A Config describes the server that a keeper holds, and where its results go.
type Config struct {
	Command    []string
	Env        []string
	Dir        string
	Secrets    []string // to mask in what the server prints
	Profile    string
	Journal    string // the folder of the local one
	JournalURL string // that of a shared one, which may hold a password
	Program    string // the mcptask command, which runs the keeper; this program if empty
	Socket     string // the keeper fills it in
}

// A launch is what a keeper is started with. It goes by standard input, because
// it holds secrets.
type launch struct {
	Config
	SocketPrefix string
	Session      *sessionLaunch
	HTTP         *httpLaunch     // in place of a command
	Call         json.RawMessage `json:",omitempty"` // in place of all else
}

// A peer's first byte says what it wants. The keeper sends it back or hangs up.
// To a peer that needs this very server, it may also answer hasEnded.
const (
	wantsToStart  = 's' // granted to one peer at a time, so that fewer could be meant by a question
	wantsToResume = 'r'
	wantsToJoin   = 'j' // a named session, in which any number of peers start work
	wantsToAttend = 'a' // a named HTTP session, without hearing its stream
	startedIt     = 'i' // the first to start work is the one who started the keeper
	wantsOutput   = 'o' // what the server prints until its first message
	wantsToClose  = 'c' // a named session

	hasEnded = 'x'
)

// exchangeTimeout bounds each exchange with a running keeper: a greeting, a goodbye.
const exchangeTimeout = 10 * time.Second
