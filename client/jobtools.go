package client

import (
	"context"
	"encoding/json"
	"strings"

	"mcptask/internal/jobs"
	"mcptask/internal/jsonx"
)

// CheckProfile reports what is wrong with a value of [Options.Profile].
func CheckProfile(profile string) error {
	_, err := readProfile(profile)
	return err
}

func readProfile(profile string) (*jobs.Profile, error) {
	if builtin, ok := jobs.Builtin(profile); ok || profile == "" {
		return builtin, nil
	}
	if !strings.ContainsAny(profile, "{[\n") {
		return nil, errorf(Usage, "the built-in profiles are %s", strings.Join(jobs.BuiltinNames(), ", "))
	}
	parsed, err := jobs.Parse([]byte(profile))
	if err != nil {
		return nil, errorf(Usage, "%v", err)
	}
	return parsed, nil
}

func newJobServer(tools []Tool, profile string) (*jobs.Server, error) {
	given, err := readProfile(profile)
	if err != nil {
		return nil, err
	}
	described := make([]jobs.Tool, len(tools))
	for i, tool := range tools {
		described[i] = jobs.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, Annotations: tool.annotations}
	}
	server, err := jobs.NewServer(described, given)
	if err != nil {
		return nil, errorf(Usage, "profile: %v", err)
	}
	return server, nil
}

func (c *Client) jobServer(ctx context.Context, s *session) (*jobs.Server, error) {
	list, err := c.tools(ctx, s)
	if err != nil {
		return nil, err
	}
	return list.jobServer()
}

// jobPlan returns nil if a call to the tool is not to be taken for a job.
func (c *Client) jobPlan(ctx context.Context, s *session, tool string, mode JobMode) (*jobs.Plan, error) {
	server, err := c.jobServer(ctx, s)
	if err != nil {
		return nil, err
	}
	plan, err := server.Plan(tool, mode != JobsKnown)
	if err != nil && mode == JobsRequired {
		if s.info.offersTasks() {
			return nil, errorf(Usage, "%v (the server has tasks, which a plain call follows)", err)
		}
		return nil, errorf(Usage, "%v", err)
	}
	return plan, nil // even with nothing to poll, it tells a result from work left running
}

// JobProfile returns the profile that drives the server's jobs, as JSON that
// [Options.Profile] takes. Inference does better if it is told the tool that
// creates them.
func (c *Client) JobProfile(ctx context.Context, createTool string) (encoded json.RawMessage, _ error) {
	err := c.withSession(ctx, func(s *session) error {
		server, err := c.jobServer(ctx, s)
		if err != nil {
			return err
		}
		profile, err := server.Profile(createTool)
		if err != nil {
			return errorf(Usage, "%v", err)
		}
		encoded, err = jsonx.Marshal(profile)
		return err
	})
	return encoded, err
}

// JobEvents returns the result of the server's tool for a job's events or logs.
func (t *Task) JobEvents(ctx context.Context) (json.RawMessage, error) {
	return t.askJobTool(ctx, (*jobs.Job).Events)
}

// JobDetails returns the result of the server's tool that describes a job, or
// nil if it has none.
func (t *Task) JobDetails(ctx context.Context) (json.RawMessage, error) {
	return t.askJobTool(ctx, (*jobs.Job).Details)
}

type jobTool func(*jobs.Job, context.Context, jobs.Caller) (json.RawMessage, error)

func (t *Task) askJobTool(ctx context.Context, ask jobTool) (result json.RawMessage, _ error) {
	err := t.inSession(ctx, func() (err error) {
		job, ok := t.style.(*jobTask)
		if !ok {
			return errorf(Usage, "%s is a %s, not a job", t.id, t.kind)
		}
		result, err = ask(job.job, ctx, t.session.callJobTool)
		return jobFault(err)
	})
	return result, err
}
