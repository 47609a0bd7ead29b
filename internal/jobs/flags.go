package jobs

import (
	"slices"
	"strings"
)

// flags are what a reply says of a job beside its status word.
type flags struct {
	running   bool // done: false, building: true
	finished  bool // done: true
	terminal  bool // over, with no claim of success
	failed    bool // failed: true, an exit code other than 0
	complains bool // success: false, an error's text
	blemished bool // a list of errors or a failed part, which a success may or may not allow
	cancelled bool
	timedOut  bool
	cleanExit bool
	partial   bool // progress below the whole
	output    bool // something that only a finished job has
}

var (
	errorKeys = []string{"error", "errormessage", "errormsg", "errorresult", "failurereason", "failreason", "failure", "failuremessage", "exception", "err"}
	exitKeys  = []string{"exitcode", "returncode", "exitstatus", "exit", "rc"}
)

const (
	outputKeys wordSet = " output outputs artifacts images videos files download "
	// linkScopes mark a URL that a job has from the start.
	linkScopes wordSet = " status poll polling cancel result response webhook callback input source html web api self logs log stream "
	// countWords may stand beside "failed" in the name of a count; "attempts" may not.
	countWords = jobNouns + " count num number total of item items rows records pages urls files "
	// elsewhere marks a member that is not about how this run went.
	elsewhere = payloadKeys + echoKeys + otherScopes + " last latest "
)

func readFlags(levels []level, s *subject) flags {
	var f flags
	for _, l := range levels {
		if l.payload && l.depth > 1 && !jobNouns.has(l.key) {
			continue
		}
		// The output's own members tell of failure, but not of progress.
		inOutput := l.payload && s.heldBy(levels[0].object)
		for key, v := range l.object {
			ws := wordSet(" is has was ").drop(words(key))
			if on, ok := v.(bool); ok {
				f.readBool(slices.DeleteFunc(jobNouns.drop(ws), s.names), on, inOutput)
			} else {
				f.readValue(key, ws, v)
			}
		}
		said := stateWords(l.object, s)
		if !l.payload || !inOutput && len(said) > 0 {
			code, _ := number(member(l.object, "code"))
			f.blemished = f.blemished || code >= 400 && code < 600 || failedPart(l.object, 0)
		}
		for _, w := range said {
			if m := interpret(w.text); m == failed || m == errored {
				f.failed = f.failed || w.bare && resultWords.has(l.key) // the work's own report
				f.blemished = f.blemished || !l.payload
			}
		}
	}
	return f
}

// failedPart reports whether the object, or a report within it, counts failed items or has a failed status.
func failedPart(object map[string]any, depth int) bool {
	for key, v := range object {
		ws := words(key)
		if n, _ := number(v); n > 0 && wordSet(" failed failure failures error errored errors ").has(strings.Join(countWords.drop(ws), "")) {
			return true
		}
		inner, _ := v.(map[string]any)
		if depth == 2 || len(inner) == 0 || len(inner) > maxMembers || elsewhere.hasAny(ws) {
			continue
		}
		if failedPart(inner, depth+1) || slices.ContainsFunc(stateWords(inner, nil), func(w stateWord) bool {
			m := interpret(w.text)
			return m == failed || m == errored
		}) {
			return true
		}
	}
	return false
}

func (f *flags) readBool(ws []string, on, inOutput bool) {
	switch name := strings.Join(ws, ""); {
	case wordSet(" success succeeded successful ok passed ").has(name):
		f.complains = f.complains || !on
	case wordSet(" failed error errored errors failure ").has(name):
		f.failed = f.failed || on
	case cancelWords.has(name):
		f.cancelled = f.cancelled || on
	case name == "timedout":
		f.timedOut = f.timedOut || on
	case inOutput:
	case name == "blocked" || name == "paused": // the status word may be that of the steps so far
		f.blemished = f.blemished || on
	case wordSet(" done complete completed finished ").has(name):
		f.finished, f.running = f.finished || on, f.running || !on
	case name == "terminal" || name == "final":
		f.terminal, f.running = f.terminal || on, f.running || !on
	case wordSet(" running building inprogress pending processing ").has(name):
		f.running = f.running || on
	}
}

func (f *flags) readValue(key string, ws []string, v any) {
	n, numeric := number(v)
	switch name := fold(key); {
	case slices.Contains(exitKeys, name):
		f.failed = f.failed || numeric && n != 0
		f.cleanExit = f.cleanExit || numeric && n == 0
	case slices.Contains(errorKeys, name):
		f.complains = f.complains || !blank(v)
	case name == "signal":
		f.failed = f.failed || strings.HasPrefix(scalar(v), "SIG")
	case name == "errors" || name == "errorcode":
		f.blemished = f.blemished || !blank(v)
	case name == "message":
		f.blemished = f.blemished || saysJobFailed().MatchString(clip(scalar(v)))
	case slices.Contains(ws, "eta"):
		f.partial = f.partial || n > 0
	case wordSet(" progress percent percentage ").hasAny(ws):
		f.partial = f.partial || numeric && n < 100 && n != 1
	case blank(v):
	case last(ws) == "url" || last(ws) == "urls":
		f.output = f.output || len(ws) > 1 && !linkScopes.hasAny(ws)
	default:
		f.output = f.output || outputKeys.has(last(ws))
	}
}

// weigh settles a status word against the flags around it.
func (f flags) weigh(got reading) reading {
	over := f.terminal || f.finished
	as := func(m meaning) reading {
		got.meaning = m
		return got
	}
	switch m := got.meaning; {
	case m >= errored:
		return got
	case m == unfinished || m == expired:
		switch {
		case f.running:
			return as(unfinished)
		case f.terminal && m == expired:
			return as(failed)
		case f.terminal:
			return as(ended)
		}
		return got
	case f.cancelled && !f.running:
		return as(cancelled)
	case f.failed && !f.running, f.complains && (over || m == succeeded || m == ended), f.timedOut && m == succeeded:
		return as(failed)
	case f.complains && m != unknown:
		return as(errored)
	case f.running, f.timedOut && m == silent:
		return as(unfinished)
	case f.blemished && (over || m == succeeded || m == ready):
		return as(ended)
	case m == ready && (f.output || f.finished),
		m == ended && f.cleanExit && wordSet(" exited ended terminated ").has(fold(got.word)),
		m == silent && f.finished:
		return as(succeeded)
	case m == ended && fold(got.word) == "stopped" && !f.cleanExit:
		return as(cancelled)
	case m == succeeded:
		return got
	case over:
		return as(ended)
	case m == silent && f.partial:
		return as(unknown)
	}
	return got
}
