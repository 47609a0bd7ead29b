package jobs

import (
	"cmp"
	"context"
	"encoding/json"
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
	r, err := send(ctx, call, path, t, args, waits || t.blocks())
	if err != nil {
		return nil, reading{}, err
	}
	if !r.isError {
		// "keep" is written for the create reply first, and need not suit this one.
		_ = j.keep(ctx, r, nil)
	}
	if reason := j.driver.givesUp(ctx, r, j.vars()); reason != "" {
		return nil, reading{}, unfollowable(r, "%s", reason)
	}
	got, err := j.read(ctx, r, t)
	if err != nil && !r.isError && !j.driver.builtin {
		return nil, reading{}, badField(ctx, r, "state", err)
	}
	if r.isError {
		got = j.readError(r, got, waits)
	}
	if waits && got.meaning == errored && !r.names(j.id) && saysTimedOut().MatchString(r.complaint()) {
		got = reading{meaning: expired, word: "timed out"} // the slice's end, told as an error
	}
	return r, got, ctx.Err()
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
		err := refusal(r)
		err.NotFound = err.NotFound || missing().MatchString(got.word)
		if d := j.driver; d.State.given() && !d.builtin && !r.isError {
			err.Message = `the profile's "state" finds no status in the reply: ` + err.Message
		}
		return Look{}, err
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
	said := r.complaint()
	switch named := r.names(j.id); {
	case missingJob().MatchString(said):
		return false
	case named && r.passing():
		return j.doubted("passing error", errorLooks, passingTime)
	case named:
		return true
	case got.prose || got.word == "" || r.passing() || denied().MatchString(said):
		return false
	}
	return j.doubted("error", errorLooks, errorTime)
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
			err := refusal(r)
			if late.meaning == unfinished || err.Auth || r.passing() || !j.doubted("result refused", errorLooks, errorTime) {
				err.NotFound = false // the job is there
				return Look{}, err
			}
			if err.NotFound { // the result has expired, or the tool is for something else
				return Look{}, unfollowable(r, `job %s has ended as %q, but %s does not find it; name its tool under "result" in a profile`, j.id, got.word, t.Name)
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
