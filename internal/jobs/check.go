package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
	"mcptask/internal/jobs/tools"
)

// A Finding is what a profile makes of one reply in a trace.
type Finding struct {
	Tool string `json:"tool"`
	Step string `json:"step,omitempty"` // "create", a step's name, or none if the profile has no use for the call
	ID   string `json:"id,omitempty"`
	// Gave and Errors hold the outcome of each expression that ran, by its field's name.
	Gave     map[string]any    `json:"gave,omitempty"`
	Errors   map[string]string `json:"errors,omitempty"`
	Inferred string            `json:"inferredState,omitempty"` // the "state" that inference wrote
	Status   string            `json:"status,omitempty"`
	Problem  string            `json:"problem,omitempty"` // why mcptask could not go on from here
}

// A checker replays a trace. It calls no tool.
type checker struct {
	server     *Server
	createTool string
	jobs       []*Job    // newest first
	before     *Exchange // the last call that was about no job
}

// Check runs a profile over a trace, and gives one Finding for each call. With
// no profile, it uses what the trace's tools lead to. The create tool may be "".
func Check(ctx context.Context, given *Profile, t Trace, createTool string) ([]Finding, error) {
	if len(t.Tools) == 0 {
		t.Tools = toolsNamedBy(given, t.Calls)
	}
	server, err := NewServer(t.Tools, given)
	if err != nil {
		return nil, fmt.Errorf("profile: %w", err)
	}
	c := checker{server: server, createTool: createTool}
	var findings []Finding
	for _, call := range t.Calls {
		findings = append(findings, c.check(ctx, call))
	}
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Step != "" }) {
		return nil, errors.New("the trace has no call that the profile has a use for")
	}
	return findings, nil
}

// toolsNamedBy stands in for a tool list, with tools that take the arguments that they were sent.
func toolsNamedBy(p *Profile, calls []Exchange) []Tool {
	var t Trace
	for _, call := range calls {
		properties := map[string]struct{}{}
		for name := range parseArguments(call.Args) {
			properties[name] = struct{}{}
		}
		schema, _ := json.Marshal(map[string]any{"properties": properties}) // Strings always marshal.
		t.addTool(Tool{Name: call.Tool, InputSchema: schema})
	}
	if p == nil {
		return t.Tools
	}
	for _, whole := range p.Expand() {
		for _, f := range whole.Tools() {
			t.addTool(Tool{Name: f.Value})
		}
		for _, name := range whole.Create {
			t.addTool(Tool{Name: name})
		}
	}
	return t.Tools
}

func (c *checker) check(ctx context.Context, call Exchange) Finding {
	f := Finding{Tool: call.Tool, Gave: map[string]any{}, Errors: map[string]string{}}
	r := reply.Read(call.Result)
	if call.Result == nil {
		r = errorReply(call.Error)
	}
	j, step := c.jobOf(call)
	if j != nil {
		f.Step, f.ID = step.Path, j.id
		f.note(j.checkStep(observe(ctx, j.kind, &f), step, r, &f))
		return f
	}
	plan, _ := c.server.Plan(call.Tool, call.Args, true)
	if plan != nil && (c.createTool == "" || tools.Same(c.createTool, call.Tool)) {
		f.Step = "create"
		f.note(c.checkCreate(observe(ctx, plan.kind, &f), plan, call, &f))
	}
	c.before = &call
	return f
}

// observe has the outcome of each of the kind's expressions written to f.
func observe(ctx context.Context, k *kind, f *Finding) context.Context {
	if k == nil {
		return ctx
	}
	fields := k.Exprs()
	return profile.Observe(ctx, func(e *profile.Expr, out []any, err error) {
		i := slices.IndexFunc(fields, func(field profile.Field[*profile.Expr]) bool { return field.Value == e })
		switch {
		case i < 0:
		case err != nil:
			f.Errors[fields[i].Path] = reply.Clip(err.Error())
		case len(out) > 1:
			f.Gave[fields[i].Path] = out
		default:
			f.Gave[fields[i].Path] = append(out, nil)[0]
		}
	})
}

func (f *Finding) note(err error) {
	if fault, ok := errors.AsType[*Fault](err); ok {
		f.Status = "error: " + string(fault.Cause)
	} else if err != nil {
		f.Status, f.Problem = "unknown", err.Error()
	}
}

func (c *checker) checkCreate(ctx context.Context, plan *Plan, call Exchange, f *Finding) error {
	if call.Result == nil {
		return cmp.Or(plan.Fault(call.Args, call.Error), &Fault{Cause: status.Refused})
	}
	// The read before the create call is the trace's previous call, if it was made at all.
	before, err := plan.Before(ctx, func(_ context.Context, tool string, _ json.RawMessage, _ bool) (json.RawMessage, error) {
		if c.before == nil || !tools.Same(c.before.Tool, tool) {
			return nil, errors.New(`the trace has no call of "before"`)
		}
		return c.before.Result, nil
	}, call.Args)
	if err != nil {
		f.Errors["before"] = err.Error()
	}
	j, look, err := plan.Start(ctx, Created{Args: call.Args, Before: before, Reply: call.Result, Expected: true})
	if j == nil {
		f.Status = "no job"
		return err
	}
	c.jobs = slices.Insert(c.jobs, 0, j)
	f.ID, f.Status = j.id, look.Status.String()
	return nil
}

// jobOf returns the job that a call is about and the profile's step for it, or nil.
func (c *checker) jobOf(call Exchange) (*Job, profile.Field[*profile.Step]) {
	args := parseArguments(call.Args)
	jobs := slices.Clone(c.jobs)
	i := slices.IndexFunc(jobs, func(j *Job) bool { return reply.Job{ID: j.id}.IDKey(args) != "" })
	if i > 0 {
		jobs = jobs[i:]
	}
	// The trace may lack the create call, or "id" may have missed it. The poll's argument then names the job.
	for _, k := range c.server.known {
		if k.FirstPoll() != nil && k.Before == nil {
			jobs = append(jobs, &Job{id: reply.Scalar(args[k.FirstPoll().IDArgument()]), kind: k})
		}
	}
	for _, j := range jobs {
		for _, step := range j.kind.Steps() {
			if step.Value != j.kind.Before && tools.Same(step.Value.Tool, call.Tool) && j.kind.Calls(call.Tool, args) {
				if !slices.Contains(c.jobs, j) {
					c.jobs = append(c.jobs, j)
				}
				return j, step
			}
		}
	}
	return nil, profile.Field[*profile.Step]{}
}

func (j *Job) checkStep(ctx context.Context, step profile.Field[*profile.Step], r *reply.Reply, f *Finding) error {
	name, _, _ := strings.Cut(step.Path, ".")
	if name != "status" && name != "wait" {
		fault := j.kind.failure(ctx, r, j.vars())
		if fault != nil {
			return fault
		}
		if name != "result" {
			return nil
		}
		return j.checkArtifacts(ctx, r)
	}
	if _, err := j.kind.request(ctx, step.Path, step.Value, nil, j.vars()); err != nil {
		return err
	}
	req := &request{path: step.Path, step: step.Value, tool: j.kind.server.tools.Find(step.Value.Tool)}
	got, err := j.readPoll(ctx, req, r)
	if err != nil {
		return err
	}
	if !cmp.Or(step.Value.State, j.kind.State).Given() {
		f.Inferred, f.Gave["state"] = got.state.String(), got.Word
	}
	switch p := (poll{req, r, got.Reading}); {
	case got.Meaning == status.Succeeded && j.kind.Result == nil:
		f.Status = Completed.String()
		return j.checkArtifacts(ctx, r)
	case got.Meaning == status.Succeeded:
		f.Status = Completed.String()
		_, err = j.kind.request(ctx, "result", j.kind.Result, r, j.vars())
	case got.Meaning == status.LookFailed && !r.IsError:
		err = j.failedLook(p)
		f.Problem = err.Error()
	case got.Meaning == status.Unknown || got.Meaning == status.None || got.Meaning == status.Ready:
		f.Status = "unknown"
	default:
		var look Look
		look, err = j.conclude(ctx, nil, p) // Only a success leads to a call.
		f.Status = look.Status.String()
	}
	return err
}

func (j *Job) checkArtifacts(ctx context.Context, r *reply.Reply) error {
	if _, err := j.artifacts(ctx, r); err != nil {
		return badField(ctx, r, "artifacts", err)
	}
	return nil
}
