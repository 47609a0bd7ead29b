package jobs

import "slices"

// A role is what a tool's name and annotations say that it does.
type role int

const (
	roleOther role = iota // may create or change something
	roleDestroy
	roleCancel
	roleList
	roleEvents
	roleResult
	roleGet // reads something, which may be a job
	roleWait
	roleStatus
)

const (
	destroyVerbs wordSet = " delete remove destroy purge drop clear erase wipe cleanup clean discard prune reset consume pop dequeue claim ack acknowledge rm del "
	cancelVerbs  wordSet = " cancel abort stop kill terminate interrupt "
	submitVerbs  wordSet = " create submit start trigger launch enqueue spawn dispatch initiate begin schedule kickoff async "
	changeVerbs          = submitVerbs + " generate execute exec invoke call make new add insert put post patch set update edit modify change toggle mark send write save store " +
		"retry rerun rebuild redeploy restart resubmit resume continue remix apply approve reject publish close archive move finalize pause "
	// nounVerbs name the work in run_status and start it in run_query.
	nounVerbs wordSet = " run build deploy export import upload download render scan crawl search train convert sync report process test release "
	readVerbs wordSet = plainReads + " check poll query view lookup peek track monitor tail "
	// plainReads are never nouns.
	plainReads wordSet = " get describe fetch retrieve show read inspect list " + waitWords

	waitWords   wordSet = " wait await "
	statusWords wordSet = " status state progress poll "
	resultWords wordSet = " result results output outputs "
	eventWords  wordSet = " events logs log "
	fillerWords wordSet = " for by of to the a from with via and or id until info details detail mcp api tool async completion complete done "

	// jobNouns are names for a piece of running work, whatever its subject.
	jobNouns wordSet = " job jobs task tasks run runs operation operations execution executions request requests " +
		"generation generations prediction predictions build builds deploy deploys deployment deployments batch queue process "
)

var admitsDestroying = pattern(`^\W*(delete|remove|destroy|purge)|\b(and|then|also) (permanently )?(delete|remove|destroy|purge|consume|clear)s?\b`)

func (t *tool) classify() role {
	switch {
	case destroyVerbs.hasAny(t.words):
		return roleDestroy
	case cancelVerbs.hasAny(t.words):
		others := wordSet(" query check async ").drop(t.words) // nouns here
		if admitsDestroying().MatchString(t.Description) || (readVerbs + changeVerbs + " all and ").hasAny(others) {
			return roleOther
		}
		return roleCancel
	case !t.reads():
		return roleOther
	case slices.Contains(t.words, "list"):
		return roleList
	case waitWords.hasAny(t.words):
		return roleWait
	case statusWords.hasAny(t.words), last(t.words) == "check":
		return roleStatus
	case resultWords.hasAny(t.words):
		return roleResult
	case eventWords.has(last(t.words)):
		return roleEvents
	}
	return roleGet
}

// harmless reports whether the tool can be called any number of times.
func (t *tool) harmless() bool { return t.role() >= roleList }

// reads asks for evidence that the tool only reads, and for none against.
func (t *tool) reads() bool {
	readOnly := is(t.hints.ReadOnly, true)
	if !readOnly && t.admitsWriting() {
		return false
	}
	first := slices.IndexFunc(t.words, (readVerbs + changeVerbs + nounVerbs).has)
	if first < 0 {
		_, setsStatus := t.param("status")
		return readOnly || !setsStatus && (statusWords+resultWords+eventWords+" info details ").has(last(t.words))
	}
	verb, rest := t.words[first], t.words[first+1:]
	if wordSet(" and or then ").hasAny(t.words) && (changeVerbs + nounVerbs).hasAny(t.words) {
		return false
	}
	switch {
	case verb == "query" || verb == "check": // nouns too, as in query_submit
		return !changeVerbs.has(last(rest)) && !slices.ContainsFunc(t.params, param.content)
	case readVerbs.has(verb):
		return true
	case verb == "async":
		return (statusWords + resultWords + waitWords).hasAny(rest) && !changeVerbs.hasAny(rest)
	case changeVerbs.has(verb):
		return readOnly && statusWords.has(last(rest))
	case changeVerbs.hasAny(rest):
		return false
	case resultWords.has(last(rest)):
		return readOnly || !wordSet(" export import upload download report process sync convert ").has(verb)
	}
	return (statusWords + waitWords + eventWords + " get list ").has(last(rest))
}

func (t *tool) admitsWriting() bool {
	return is(t.hints.Destructive, true) ||
		is(t.hints.ReadOnly, false) && !is(t.hints.Idempotent, true) ||
		admitsDestroying().MatchString(t.Description)
}

// nouns are the words of the name that say what the tool is about.
func (t *tool) nouns() []string {
	verbs := plainReads + cancelVerbs
	if !verbs.hasAny(t.words) { // a name has one verb, so monitor_get is about a monitor
		verbs = readVerbs + changeVerbs
	}
	nouns := (verbs + statusWords + resultWords + fillerWords + " check ").drop(t.words)
	if eventWords.has(last(nouns)) {
		nouns = nouns[:len(nouns)-1]
	}
	return nouns
}

const (
	idWords     wordSet = " id uuid guid uid pid "
	handleWords         = idWords + " token handle key arn url uri name number ref reference ticket sid slug "
	secretWords wordSet = " secret password passwd credential credentials auth authorization apikey api access bearer private cookie "
	// scopeWords end the names of arguments that say where a job lives.
	scopeWords wordSet = " id region profile project workspace org organization account tenant namespace env environment host cluster " +
		"location zone team owner repo repository backend provider type kind model engine site instance database cwd dir directory "
)

// handle reports whether the argument could take a job's id.
func (p param) handle() bool {
	return p.single() && (handleWords + jobNouns).has(last(p.words)) && !secret(p.name) &&
		!wordSet(" idempotency page next cursor ").hasAny(p.words)
}

// locates reports whether the argument says where a job lives, as a region does.
func (p param) locates() bool {
	return p.single() && scopeWords.has(last(wordSet(" name slug ").drop(p.words)))
}

// repeatable reports whether a create argument of this name belongs in later calls too.
func (p param) repeatable() bool {
	return (p.required || p.locates()) && !p.filledIn()
}

// secret reports whether an argument's name marks a credential.
func secret(name string) bool {
	ws := words(name)
	return secretWords.hasAny(ws) && !idWords.has(last(ws))
}

// content reports whether the argument is required and says what to do, as a prompt does.
func (p param) content() bool {
	return p.required && !p.handle() && !p.locates() && !secret(p.name) && !p.filledIn()
}
