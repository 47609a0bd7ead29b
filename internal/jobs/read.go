package jobs

import (
	"context"
	"strconv"
	"time"
)

// readError reads an isError reply, which servers send for a failed request, a
// failed job and an unfinished one alike.
func (j *Job) readError(r *reply, got reading, waits bool) reading {
	said := r.complaint()
	switch m := got.meaning; {
	case m == failed, m == cancelled, m == unfinished && !got.prose:
		return got
	case waits && saysTimedOut().MatchString(said):
		return reading{meaning: expired, word: "timed out"}
	case saysNotYet().MatchString(said) && !saysFailed().MatchString(said):
		return reading{meaning: unfinished}
	case !got.prose && got.word != "" && (m == succeeded || m == errored) && r.names(j.id):
		return reading{meaning: errored, word: got.word}
	}
	return reading{meaning: refused}
}

// read applies the profile's "state", or else the general rules.
func (j *Job) read(ctx context.Context, r *reply, t *tool) (reading, error) {
	d, s := j.driver, &subject{j.id, t.nouns()}
	if !d.State.given() {
		j.mu.Lock()
		voice, ran := j.voice, j.ran
		j.mu.Unlock()
		got := d.readState(r, s, voice)
		if got.meaning == ready && ran && !callWord(got.word) && (voice == ofJob || !got.atTop) {
			got.meaning = succeeded
		}
		if verdict(got.meaning) {
			_, p := d.idParam()
			if other := r.otherID(s, p.name); other != "" {
				got = reading{meaning: unknown, word: got.word + ", of job " + head(other, 200)}
			}
		}
		return got, nil
	}
	v, err := d.State.value(ctx, r.input(), j.vars())
	word := head(scalar(v), 200)
	if on, ok := v.(bool); ok {
		word = strconv.FormatBool(on)
	}
	if word == "" {
		return reading{meaning: refused}, err
	}
	got := reading{meaning: d.interpret(word), word: word}
	if got.meaning == errored {
		got.meaning = failed // a failed request is null
	}
	if got.meaning == unknown || got.meaning == unfinished {
		seen := readFlags(r.levels(s), s)
		over := seen.terminal || seen.finished && !listed(d.Working, word)
		got = flags{running: seen.running, terminal: over}.weigh(got)
	}
	return got, nil
}

var opensWithError = pattern(`^\W*(error|failed to|unable to)\b`)

// readResult looks for trouble in a result tool's reply, and is silent if there is
// none. The reply is mostly the job's output, so only what is plainly about the job counts.
func (j *Job) readResult(r *reply, t *tool) reading {
	s := &subject{j.id, t.nouns()}
	got := new(Profile).readState(r, s, ofEither)
	levels, named := r.levels(s), r.names(j.id)
	switch {
	case named && (got.meaning == failed || got.meaning == cancelled || got.meaning == unfinished):
		return got
	case r.isError,
		r.json != nil && got.meaning >= errored && (named || len(levels) > 0 && !blank(member(levels[0].object, errorKeys...))),
		r.json == nil && len(r.text) < 400 && opensWithError().MatchString(r.text):
		return reading{meaning: refused}
	case got.meaning == failed && len(levels) > 0 && readFlags(levels[:1], s).failed:
		return got
	}
	return reading{}
}

// pollAfter returns the hint for when to ask again.
func (j *Job) pollAfter(ctx context.Context, r *reply) time.Duration {
	if e := j.driver.PollAfter; e.given() {
		v, _ := e.value(ctx, r.input(), j.vars()) // a hint is not worth failing for
		return seconds(v)
	}
	for _, l := range r.levels(&subject{id: j.id}) {
		if v := member(l.object, "nextpollafterseconds", "pollafterseconds", "pollintervalseconds", "retryafterseconds"); v != nil {
			return seconds(v)
		}
		if n, ok := number(member(l.object, "pollafterms", "pollintervalms", "retryafterms")); ok {
			return seconds(n / 1000)
		}
	}
	return 0
}
