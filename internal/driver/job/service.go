package job

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"

	"mcptask/internal/driver"
	"mcptask/internal/fault"
	"mcptask/internal/jobs"
	"mcptask/internal/jsonx"
	"mcptask/internal/session"
)

// defaultKeyArgument takes the idempotency key where no profile names another.
const defaultKeyArgument = "idempotency_key"

// A Service knows one server's job tools. It is safe for concurrent use.
type Service struct {
	profile string

	mu      sync.Mutex
	catalog *session.Catalog // that jobs and err were made from
	jobs    *jobs.Server
	err     error
}

// NewService takes a built-in profile's name, a profile as JSON, or nothing.
func NewService(profile string) *Service { return &Service{profile: profile} }

// CheckProfile reports what is wrong with an argument of [NewService].
func CheckProfile(profile string) error {
	_, err := readProfile(profile)
	return err
}

func readProfile(profile string) (*jobs.Profile, error) {
	if builtin, ok := jobs.Builtin(profile); ok || profile == "" {
		return builtin, nil
	}
	if !strings.ContainsAny(profile, "{[\n") {
		return nil, fault.New(fault.Usage, "the built-in profiles are %s", strings.Join(jobs.BuiltinNames(), ", "))
	}
	parsed, err := jobs.Parse([]byte(profile))
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err)
	}
	return parsed, nil
}

func (v *Service) server(ctx context.Context, s *session.Session) (*jobs.Server, error) {
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.catalog != catalog {
		v.catalog = catalog
		v.jobs, v.err = newServer(catalog.Tools, v.profile)
	}
	return v.jobs, v.err
}

func newServer(tools []session.Tool, profile string) (*jobs.Server, error) {
	given, err := readProfile(profile)
	if err != nil {
		return nil, err
	}
	described := make([]jobs.Tool, len(tools))
	for i, tool := range tools {
		described[i] = jobs.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, Annotations: tool.Annotations}
	}
	server, err := jobs.NewServer(described, given)
	if err != nil {
		return nil, fault.New(fault.Usage, "profile: %v", err)
	}
	return server, nil
}

// Offered reports whether the server has job tools.
func (v *Service) Offered(ctx context.Context, s *session.Session) (bool, error) {
	server, err := v.server(ctx, s)
	return err == nil && server.HasJobs(), err
}

// plan returns nil if the call is not to be taken for a job.
func (v *Service) plan(ctx context.Context, s *session.Session, call driver.ToolCall) (*jobs.Plan, error) {
	server, err := v.server(ctx, s)
	if err != nil {
		return nil, err
	}
	plan, err := server.Plan(call.Tool, call.Jobs != driver.JobsKnown)
	if err != nil && call.Jobs == driver.JobsRequired {
		if s.Info().OffersTasks() {
			return nil, fault.New(fault.Usage, "%v (the server has tasks, which a plain call follows)", err)
		}
		return nil, fault.New(fault.Usage, "%v", err)
	}
	return plan, nil // even with nothing to poll, it tells a result from work left running
}

// Arguments returns what to add to a call so that it starts a job, and the name
// of the argument that takes an idempotency key.
func (v *Service) Arguments(ctx context.Context, s *session.Session, call driver.ToolCall) (defaults map[string]json.RawMessage, keyName string, _ error) {
	plan, err := v.plan(ctx, s, call)
	if plan == nil {
		return nil, defaultKeyArgument, err
	}
	return plan.Defaults(), cmp.Or(plan.IdempotencyArg(), defaultKeyArgument), nil
}

// Start reads the state in which a call ended. If its result is a job's handle,
// Start returns the job's driver and first state, and otherwise no driver. An
// error takes the place of the call's ending, as if sending it had failed so.
func (v *Service) Start(ctx context.Context, s *session.Session, call driver.ToolCall, ended driver.State) (*Driver, driver.State, error) {
	if !ended.OK() {
		return nil, ended, nil
	}
	plan, err := v.plan(ctx, s, call)
	if err != nil {
		return nil, unfollowable(&jobs.Unfollowable{Reason: err.Error(), Reply: ended.Result}), nil
	}
	if plan == nil {
		return nil, ended, nil
	}
	job, look, err := plan.Start(call.Arguments, ended.Result, call.Jobs == driver.JobsRequired)
	if err != nil {
		return nil, unfollowable(&jobs.Unfollowable{Reason: err.Error(), Reply: ended.Result}), nil
	}
	if job == nil {
		return nil, ended, nil
	}
	if look.Result == nil {
		look.Status = jobs.Working // a look will fetch the result
	}
	return &Driver{service: v, id: job.ID(), saved: saved{Job: job.Save()}, job: job, lastMessage: look.Word}, stateOf(look), nil
}

// Profile returns the profile that drives the server's jobs, as JSON.
func (v *Service) Profile(ctx context.Context, s *session.Session, createTool string) (json.RawMessage, error) {
	server, err := v.server(ctx, s)
	if err != nil {
		return nil, err
	}
	profile, err := server.Profile(createTool)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err)
	}
	return jsonx.Marshal(profile)
}

// List returns the jobs that the server shows to s, without their results.
func (v *Service) List(ctx context.Context, s *session.Session) ([]driver.Listed, error) {
	server, err := v.server(ctx, s)
	if err != nil {
		return nil, err
	}
	if !server.HasJobs() {
		return nil, fault.New(fault.Usage, "the server has no list to ask for: modern tasks have none, and it offers neither tasks/list nor job tools")
	}
	found, err := server.List(ctx, caller(s))
	var listed []driver.Listed
	for _, job := range found {
		job.Look.Result = nil
		listed = append(listed, driver.Listed{ID: job.ID, State: stateOf(job.Look)})
	}
	return listed, jobError(err)
}
