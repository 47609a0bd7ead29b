package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"
)

// Status is how a job stands.
type Status int

// Every status but Working is final.
const (
	Working Status = iota
	Completed
	Failed
	Cancelled
)

// A Look is a job's state at one moment.
type Look struct {
	Status    Status
	Word      string          // the job's own status word
	Message   string          // why it failed, if the reply says
	Result    json.RawMessage // once ended: the result tool's CallToolResult, else the last status reply
	PollAfter time.Duration   // the server's or profile's hint, or 0
	Artifacts []Artifact
}

// Look asks about the job once, and fetches the result if it is done. With block
// it prefers a tool that waits for one slice. Not done is never an error.
func (j *Job) Look(ctx context.Context, call Caller, block bool) (Look, error) {
	d := j.driver
	waits := d.Status == nil || block && d.Wait != nil
	began := time.Now()
	r, got, err := j.ask(ctx, call, waits, waits && block)
	if err != nil {
		return Look{}, err
	}
	if waits && (got.meaning == expired || got.meaning == silent && !r.isError) {
		if d.Status != nil { // it knows whether the job ran out of time or only the slice
			if r, got, err = j.ask(ctx, call, false, false); err != nil {
				return Look{}, err
			}
		} else if got.meaning == expired {
			got.meaning = unknown // what times out again and again without waiting is the job
			if time.Since(began) >= time.Second/2 {
				got.meaning = unfinished
			}
		}
	}
	return j.conclude(ctx, call, r, got)
}

// ask calls the wait or the status tool and reads its reply.
func (j *Job) ask(ctx context.Context, call Caller, waits, block bool) (*reply, reading, error) {
	path, s := "status", j.driver.Status
	if waits {
		path, s = "wait", j.driver.Wait
	}
	t, args, err := j.prepare(ctx, path, s, nil)
	if t == nil {
		return nil, reading{}, cmp.Or(err, error(unfollowable(nil, `no "when" of the profile's %q holds for this job`, path)))
	}
	t.pace(args, block)
	r, err := send(ctx, call, path, t, args, waits)
	if err != nil {
		return nil, reading{}, err
	}
	if !r.isError {
		// "keep" is written for the create reply first, and need not suit this one.
		_ = j.keep(ctx, r, nil)
	}
	got, err := j.read(ctx, r, t)
	if err != nil && !r.isError && !j.driver.builtin {
		return nil, reading{}, badField(ctx, r, "state", err)
	}
	if r.isError && got.meaning != unfinished && got.meaning != failed && got.meaning != cancelled {
		got = j.readError(r, got, waits)
	}
	return r, got, ctx.Err()
}

// readError reads an isError reply that shows no plain status.
func (j *Job) readError(r *reply, got reading, waits bool) reading {
	said := r.complaint()
	switch {
	case waits && saysTimedOut().MatchString(said):
		return reading{meaning: expired, word: "timed out"}
	case saysUnfinished().MatchString(said) && !saysFailed().MatchString(said) && got.meaning == silent:
		return reading{meaning: unfinished}
	case got.meaning == succeeded && strings.Contains(head(r.text, textLimit), j.id):
		return reading{meaning: errored, word: got.word}
	case got.meaning == errored && got.word != "" && r.json != nil && strings.Contains(head(r.text, textLimit), j.id):
		return got
	}
	return reading{meaning: refused}
}

// read applies the profile's "state", or else the general rules.
func (j *Job) read(ctx context.Context, r *reply, t *tool) (reading, error) {
	d, s := j.driver, &subject{j.id, t.nouns()}
	if !d.State.given() {
		j.mu.Lock()
		voice := j.voice
		j.mu.Unlock()
		return d.readState(r, s, voice), nil
	}
	v, err := d.State.value(ctx, r.input(), j.vars())
	word := head(scalar(v), 200)
	if on, ok := v.(bool); ok {
		word = map[bool]string{true: "true", false: "false"}[on]
	}
	if word == "" {
		return reading{meaning: refused}, err
	}
	got := reading{meaning: d.interpret(word), word: word}
	if got.meaning == errored {
		got.meaning = failed // a failed request is null
	}
	if got.meaning == ended && interpret(word) == unknown {
		got.meaning = unknown
	}
	if got.meaning == unknown || got.meaning == unfinished && !listed(d.Working, word) {
		seen := readFlags(r.levels(s), s)
		got = flags{running: seen.running, terminal: seen.terminal}.weigh(got)
	}
	return got, nil
}

// conclude turns a reading into a Look.
func (j *Job) conclude(ctx context.Context, call Caller, r *reply, got reading) (Look, error) {
	const advice = `say how to read it under "state", "done", "failed" and "working" in a profile`
	switch got.meaning {
	case succeeded:
		return j.finish(ctx, call, r, got)
	case failed, cancelled, expired:
		return j.ending(ctx, r, got), nil
	case refused:
		return Look{}, refusal(r)
	case errored:
		if j.blamesJob(r, got) {
			return j.ending(ctx, r, got), nil
		}
		err := refusal(r)
		err.NotFound = err.NotFound && missingJob().MatchString(r.complaint()) // and not some file of the job's
		return Look{}, err
	case ended:
		return Look{}, unfollowable(r, "job %s has ended as %q, which is not known to be a success; %s", j.id, got.word, advice)
	case unfinished:
		j.learn(got)
	default:
		if j.doubted("word "+got.word, unknownLooks, unknownTime) {
			if got.word == "" {
				return Look{}, unfollowable(r, "the replies about job %s show no status; %s", j.id, advice)
			}
			return Look{}, unfollowable(r, "job %s stays at the unknown status %q; %s", j.id, got.word, advice)
		}
	}
	return Look{Status: Working, Word: got.word, PollAfter: j.pollAfter(ctx, r)}, nil
}

// blamesJob decides whether "error" is the job's status or the request's. The
// job's comes with its id and stays, and the request's has a passing cause.
func (j *Job) blamesJob(r *reply, got reading) bool {
	s := &subject{id: j.id}
	named := false
	for _, l := range r.levels(s) {
		named = named || s.heldBy(l.object)
	}
	said := r.complaint()
	switch {
	case missingJob().MatchString(said), !named && (r.passing() || got.word == "" || denied().MatchString(said)):
		return false
	case named && !r.passing():
		return true
	}
	return j.doubted("error", errorLooks, 0)
}

// ending describes a job that failed or was cancelled.
func (j *Job) ending(ctx context.Context, r *reply, got reading) Look {
	look := Look{Status: Failed, Word: got.word, Message: r.message(), Result: r.raw}
	if got.meaning == cancelled {
		look.Status = Cancelled
	}
	if e := j.driver.Message; e.given() {
		v, _ := e.value(ctx, r.input(), j.vars()) // the ending stands without it
		look.Message = cmp.Or(clip(scalar(v)), look.Message)
	}
	return look
}

// finish fetches the result of a job whose status reply says that it succeeded.
func (j *Job) finish(ctx context.Context, call Caller, r *reply, got reading) (Look, error) {
	t, args, err := j.prepare(ctx, "result", j.driver.Result, r)
	if err != nil {
		return Look{}, err
	}
	if t != nil {
		if r, err = send(ctx, call, "result", t, args, true); err != nil {
			return Look{}, err
		}
		switch late := j.readResult(r, t); {
		case late.meaning == failed || late.meaning == cancelled:
			return j.ending(ctx, r, late), nil
		case late.meaning == unfinished && !j.doubted("result pending", unknownLooks, unknownTime):
			return Look{Status: Working, Word: late.word, PollAfter: j.pollAfter(ctx, r)}, nil
		case late.meaning != silent:
			// Some servers tell of a failure only by refusing the result.
			if err := refusal(r); late.meaning == unfinished || err.Auth || r.passing() || !j.doubted("result refused", errorLooks, 0) {
				err.NotFound = false // the job is there
				return Look{}, err
			}
			return j.ending(ctx, r, got), nil
		}
	}
	artifacts, err := j.artifacts(ctx, r)
	if err != nil {
		return Look{}, badField(ctx, r, "artifacts", err)
	}
	return Look{Status: Completed, Word: got.word, Result: r.raw, Artifacts: artifacts}, nil
}

var opensWithError = pattern(`^\W*(error|failed to|unable to)\b`)

// readResult looks for trouble in a result tool's reply, and is silent if there is
// none. The reply is mostly the job's output, so only what is plainly about the job counts.
func (j *Job) readResult(r *reply, t *tool) reading {
	s := &subject{j.id, t.nouns()}
	got := new(Profile).readState(r, s, ofEither)
	levels := r.levels(s)
	named := false
	for _, l := range levels {
		named = named || s.heldBy(l.object)
	}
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
