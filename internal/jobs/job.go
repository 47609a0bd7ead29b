package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"time"

	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
	"mcptask/internal/jobs/tools"
)

// A Job is one piece of work on a server. Use it from one goroutine at a time.
type Job struct {
	id   string
	kind *kind
	learned

	streak     streak
	sawOtherID bool // a poll was answered with another job
}

// A streak is an unclear answer that has come several times running.
type streak struct {
	answer string
	looks  int
	since  time.Time
}

// repeats notes an unclear answer, and reports whether it has now come that many times and for that long.
func (s *streak) repeats(answer string, looks int, span time.Duration) bool {
	if s.answer != answer {
		*s = streak{answer: answer, since: time.Now()}
	}
	s.looks++
	return s.looks >= looks && time.Since(s.since) >= span
}

// ID returns the server's id for the job.
func (j *Job) ID() string { return j.id }

func (j *Job) vars() profile.Vars { return profile.Vars{ID: j.id, Kept: j.Kept} }

// Cancel asks the server to stop the job. It returns [*Fault] if the tool
// answers with an error, as it may for a job that has ended.
func (j *Job) Cancel(ctx context.Context, call Caller) error {
	req, err := j.kind.request(ctx, "cancel", j.kind.Cancel, nil, j.vars())
	if err != nil {
		return err
	}
	if req == nil || j.sawOtherID {
		return unfollowable(nil, `the server has no tool that safely cancels this job; name one under "cancel" in a profile`)
	}
	p, ok := req.tool.Param(tools.IdempotencyKey)
	if ok && req.args[p.Name] == nil {
		sum := sha256.Sum256([]byte(j.id))
		req.args[p.Name] = "mcptask-cancel-" + hex.EncodeToString(sum[:16])
	}
	r, err := req.send(ctx, call, false)
	if err != nil {
		return err
	}
	fault := j.kind.failure(ctx, r, j.vars())
	if fault != nil {
		return fault
	}
	return nil
}

// Events returns the CallToolResult of the tool for the job's events or logs.
func (j *Job) Events(ctx context.Context, call Caller) (json.RawMessage, error) {
	raw, err := j.fetch(ctx, call, "events", j.kind.Events)
	if raw == nil && err == nil {
		return nil, unfollowable(nil, `the server has no tool for this job's events; name one under "events" in a profile`)
	}
	return raw, err
}

// Details returns the CallToolResult of the tool that describes the job, or nil if there is none.
func (j *Job) Details(ctx context.Context, call Caller) (json.RawMessage, error) {
	return j.fetch(ctx, call, "details", j.kind.Details)
}

func (j *Job) fetch(ctx context.Context, call Caller, path string, s *profile.Step) (json.RawMessage, error) {
	req, err := j.kind.request(ctx, path, s, nil, j.vars())
	if req == nil {
		return nil, err
	}
	r, err := req.send(ctx, call, false)
	if err != nil {
		return nil, err
	}
	// A refusal is the tool's answer, and asking again would not change it.
	fault := j.kind.failure(ctx, r, j.vars())
	if fault != nil && fault.Cause != status.Refused {
		return nil, fault
	}
	return r.Raw, nil
}

// Fault returns what the profile's "error" makes of a JSON-RPC error about the job, or nil.
func (j *Job) Fault(message string) *Fault {
	return j.kind.fault(context.Background(), errorReply(message), j.vars())
}

// keep adds to $kept from a reply. The arguments are the create call's, and nil for a later reply.
func (j *Job) keep(ctx context.Context, e *profile.Expr, r *reply.Reply, args map[string]any) error {
	v := j.vars()
	v.Args = args
	out, err := e.Value(ctx, r.Input(), v)
	object, _ := out.(map[string]any)
	j.remember(object)
	return err
}

func (j *Job) remember(values map[string]any) {
	kept := map[string]any{}
	maps.Copy(kept, j.Kept)
	for name, v := range values {
		if v != nil {
			kept[name] = v
		}
	}
	j.Kept = kept
}
