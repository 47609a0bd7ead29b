package jobs

import (
	"slices"
	"strings"
)

// A meaning is what a status word, or a whole reply, says of a job.
type meaning int

// Among the words of one reply, the later meaning wins.
const (
	silent meaning = iota // nothing at all
	succeeded
	ready   // ready to run on some servers, ready to fetch on others
	ended   // over, for better or worse
	unknown // a word that we do not know
	expired // the job ran out of time, or only the wait for it did
	unfinished
	errored // the job failed, or only the request about it did
	failed
	cancelled
	refused // the request failed
)

const (
	successWords wordSet = " success succeeded succeed successful successfully complete completed done finished passed fulfilled live " + stageWords
	// stageWords end a job on some servers, and only a stage of it on others.
	stageWords   wordSet = " deployed published processed generated applied "
	failureWords wordSet = " fail failed failure failures errors errored crashed rejected denied banned blacklisted moderated nsfw expired lost dead broken faulted " +
		"unsuccessful unsuccessfully unstable invalid exception oom outofmemory evicted exceeded fatal "
	cancelWords wordSet = " cancelled canceled aborted revoked killed interrupted abandoned discarded "
	endWords    wordSet = " terminated stopped exited ended closed skipped deleted partial partially incomplete "
	workWords   wordSet = " queued queue enqueued progress inprogress started submitted accepted created new scheduled received initiated dispatched " +
		"triggered launched busy wait deferred delayed throttled stalled init staged prepared runnable "
	// againWords outweigh a failure or a cancel beside them: neither is final yet.
	againWords wordSet = " retry retrying requested cancelling canceling aborting stopping "
	// neutralWords may stand beside a success word without narrowing it.
	neutralWords = jobNouns + " status state is has was all "
)

var (
	aside    = pattern(`\s*(\(|\[|\s[-–—]\s).*`)
	noFaults = pattern(`\b(0|no|without) (failed|failures?|errors?)`)
)

// interpret gives the usual meaning of a status word, which may be several words.
func interpret(status string) meaning {
	status = head(status, 200)
	if prefix, name, ok := strings.Cut(status, "."); ok && wordSet(" status state ").has(last(words(prefix))) {
		status = name // an enum's member, as in TaskStatus.RUNNING
	}
	ws := words(aside().ReplaceAllString(status, ""))
	if len(ws) == 0 {
		ws = words(status)
	}
	whole := strings.Join(ws, "")
	switch {
	case len(ws) == 0:
		return silent
	case strings.HasSuffix(whole, "notfound"):
		return refused
	case ws[0] == "not":
		if wordSet(" started ready yet done finished complete completed start ").hasAny(ws) {
			return unfinished
		}
		return unknown
	case againWords.hasAny(ws) && !wordSet(" exceeded exhausted limit ").hasAny(ws):
		return unfinished
	case cancelWords.hasAny(ws):
		return cancelled
	case whole == "error":
		return errored
	case (failureWords + " error ").hasAny(ws), failureWords.has(whole):
		return failed
	case strings.Contains(whole, "timeout") || strings.Contains(whole, "timedout"):
		if wordSet(" poll polling wait client ").hasAny(ws) {
			return unfinished
		}
		return expired
	case endWords.hasAny(ws):
		return ended
	case successWords.hasAny(ws):
		if remark := noFaults().ReplaceAllString(aside().FindString(status), ""); saysFailed().MatchString(remark) {
			return failed
		}
		// UPLOAD_COMPLETE may be only a stage.
		if (successWords + neutralWords).hasAll(ws) || ws[0] == "done" && slices.ContainsFunc(ws, ongoing) {
			return succeeded
		}
		return unknown
	case whole == "ready" || whole == "available" || whole == "ok":
		return ready
	case workWords.hasAny(ws) || slices.ContainsFunc(ws, ongoing):
		return unfinished
	}
	return unknown
}

// ongoing reports whether a word is a participle, such as "rendering".
func ongoing(word string) bool {
	return len(word) > 5 && strings.HasSuffix(word, "ing") && !wordSet(" missing warning nothing something string failing ").has(word)
}

// interpret gives a word's meaning under the profile. Its lists come first.
func (p *Profile) interpret(word string) meaning {
	for m, list := range p.wordLists() {
		if listed(list, word) {
			return m
		}
	}
	m := interpret(word)
	if len(p.Done) == 0 || m == silent || m > unknown {
		return m
	}
	// Only the listed words are success. With the failures listed too, the rest is work.
	if (m == unknown || m == ready) && len(p.Failed) > 0 && len(p.Working) == 0 {
		return unfinished
	}
	return unknown
}
