package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"sync"
)

const idempotencyKey = "idempotency_key"

// A Job is one piece of work on a server. It is safe for concurrent use.
type Job struct {
	id     string
	driver *driver

	mu    sync.Mutex
	kept  map[string]any // $kept; replaced, never changed
	voice voice
	ran   bool // seen at work, so "ready" no longer means ready to start
	doubt *doubt
}

// ID returns the server's id for the job.
func (j *Job) ID() string { return j.id }

func (j *Job) vars() vars {
	j.mu.Lock()
	defer j.mu.Unlock()
	return vars{id: j.id, kept: j.kept}
}

// Cancel asks the server to stop the job. It returns [*Refused] if the tool
// answers with an error, as it may for a job that has ended.
func (j *Job) Cancel(ctx context.Context, call Caller) error {
	t, args, err := j.prepare(ctx, "cancel", j.driver.Cancel, nil)
	if err != nil {
		return err
	}
	if t == nil {
		return unfollowable(nil, `the server has no tool that safely cancels this job; name one under "cancel" in a profile`)
	}
	if p, ok := t.param(idempotencyKey); ok && args[p.name] == nil {
		sum := sha256.Sum256([]byte(j.id))
		args[p.name] = "mcptask-cancel-" + hex.EncodeToString(sum[:16])
	}
	r, err := send(ctx, call, "cancel", t, args, false)
	if err == nil && r.isError {
		return refusal(r)
	}
	return err
}

// Events returns the CallToolResult of the tool for the job's events or logs.
func (j *Job) Events(ctx context.Context, call Caller) (json.RawMessage, error) {
	raw, err := j.fetch(ctx, call, "events", j.driver.Events)
	if raw == nil && err == nil {
		return nil, unfollowable(nil, `the server has no tool for this job's events; name one under "events" in a profile`)
	}
	return raw, err
}

// Details returns the CallToolResult of the tool that describes the job, or nil if there is none.
func (j *Job) Details(ctx context.Context, call Caller) (json.RawMessage, error) {
	return j.fetch(ctx, call, "details", j.driver.Details)
}

func (j *Job) fetch(ctx context.Context, call Caller, path string, s *step) (json.RawMessage, error) {
	t, args, err := j.prepare(ctx, path, s, nil)
	if t == nil {
		return nil, err
	}
	r, err := send(ctx, call, path, t, args, false)
	if err != nil {
		return nil, err
	}
	// Any other error is the tool's answer, and asking again would not change it.
	if r.isError {
		if err := refusal(r); err.Auth || err.NotFound || r.passing() {
			return nil, err
		}
	}
	return r.raw, nil
}

// prepare chooses among a step's alternatives and works out the arguments.
// The tool is nil if none applies.
func (j *Job) prepare(ctx context.Context, path string, s *step, latest *reply) (*tool, map[string]any, error) {
	v := j.vars()
	for ; s != nil; s, path = s.Else, path+".else" {
		if s.When.given() {
			holds, err := s.When.value(ctx, latest.input(), v)
			if err != nil {
				return nil, nil, badField(ctx, latest, path+".when", err)
			}
			if holds == nil || holds == false {
				continue
			}
		}
		t := j.driver.tools.find(s.Tool)
		args, err := evalArguments(ctx, s.Arguments, t, latest.input(), v)
		if err != nil {
			return nil, nil, badField(ctx, latest, path+".arguments", err)
		}
		return t, args, nil
	}
	return nil, nil, nil
}

func send(ctx context.Context, call Caller, path string, t *tool, args map[string]any, slow bool) (*reply, error) {
	encoded, err := encodeArguments(t, args)
	if err != nil {
		return nil, unfollowable(nil, "%v; give it under \"%s.arguments\" in a profile", err, path)
	}
	raw, err := call(ctx, t.Name, encoded, slow)
	if err != nil {
		return nil, err
	}
	return readReply(raw), nil
}

// badField blames a profile's expression, unless it was only cut short by the caller.
func badField(ctx context.Context, r *reply, path string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return unfollowable(r, "the profile's %q fails: %s", path, clip(err.Error()))
}

// keep adds to $kept from a reply; args are the create call's, and nil for a later reply.
func (j *Job) keep(ctx context.Context, r *reply, args map[string]any) error {
	if !j.driver.Keep.given() {
		return nil
	}
	v := j.vars()
	v.args = args
	out, err := j.driver.Keep.value(ctx, r.input(), v)
	if object, ok := out.(map[string]any); ok {
		j.remember(object)
	}
	return err
}

func (j *Job) remember(values map[string]any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	kept := map[string]any{}
	maps.Copy(kept, j.kept)
	for name, v := range values {
		if v != nil {
			kept[name] = v
		}
	}
	if len(kept) > 0 {
		j.kept = kept
	}
}

// learn notes a reply that shows the job unfinished.
func (j *Job) learn(got reading) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if got.atTop && !callWord(got.word) && !j.driver.State.given() {
		j.voice = ofJob
	}
	j.ran = j.ran || !j.driver.State.given() && wordSet(" running processing building progress ").hasAny(words(got.word))
	j.doubt = nil
}
