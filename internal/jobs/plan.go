package jobs

import (
	"encoding/json"
	"maps"
	"slices"
)

// A Plan is how a call will be followed if it turns out to make a job.
type Plan struct {
	server  *Server
	create  *tool
	driver  *driver  // of the profile that covers the tool, or nil to infer
	pollers []poller // to infer from, likeliest first
}

// Plan is made before submitting. It returns nil, nil if the call is not a job.
// With infer, it returns [*Unfollowable] if no tool could safely poll one. A caller
// that submits regardless still has a Plan, to tell a result from work left running.
func (s *Server) Plan(tool string, infer bool) (*Plan, error) {
	if len(s.known) == 0 && !infer {
		return nil, nil
	}
	create := s.tools.find(tool)
	if create == nil {
		create = readTool(Tool{Name: tool})
	}
	for _, d := range s.known {
		if d.creates(tool) {
			return &Plan{server: s, create: create, driver: d}, nil
		}
	}
	for _, d := range s.known {
		switch {
		case d.calls(tool):
			return nil, nil
		case len(d.Create) > 0:
			continue
		case create.role() != roleOther && (d.builtin || !infer):
			return nil, nil // a read may well mention a job that it did not make
		}
		return &Plan{server: s, create: create, driver: d}, nil
	}
	if !infer || create.asksAboutJobs() {
		return nil, nil
	}

	cached, ok := s.plans.Load(tool)
	if !ok {
		cached, _ = s.plans.LoadOrStore(tool, s.pollers(create))
	}
	plan := &Plan{server: s, create: create, pollers: cached.([]poller)}
	if len(plan.pollers) == 0 {
		return plan, unfollowable(nil, `no tool of the server is clearly a safe way to poll what %s starts; name one under "status" in a profile`, tool)
	}
	return plan, nil
}

// asksAboutJobs reports whether the tool reads, lists or ends work rather than starting it.
func (t *tool) asksAboutJobs() bool {
	role := t.role()
	if role == roleGet { // query_database may start a job; get_job does not
		return slices.ContainsFunc(t.params, func(p param) bool { return p.required && idWords.has(last(p.words)) }) &&
			wordSet(" get describe fetch retrieve show read ").hasAny(t.words) || t.aboutJobs()
	}
	return role != roleOther && role != roleDestroy
}

// Defaults returns create arguments to add where the user gave none.
func (p *Plan) Defaults() map[string]json.RawMessage {
	defaults := map[string]json.RawMessage{}
	if p.driver != nil {
		maps.Copy(defaults, p.driver.Defaults)
		if p.driver.builtin { // another version of the server may lack one
			maps.DeleteFunc(defaults, func(name string, _ json.RawMessage) bool {
				_, ok := p.create.param(name)
				return !ok
			})
		}
		return defaults
	}
	if len(p.pollers) == 0 || !p.pollers[0].plain() {
		return nil
	}
	// A create that returns at once gives the handle before anything can be lost.
	for _, arg := range p.create.params {
		switch {
		case arg.waitSwitch():
			defaults[arg.name] = json.RawMessage("false")
		case arg.allows("boolean") && wordSet(" async asyncmode runasync isasync asynchronous background runinbackground queue ").has(fold(arg.name)):
			defaults[arg.name] = json.RawMessage("true")
		}
	}
	return defaults
}

// IdempotencyArg returns the create argument, other than idempotency_key, under
// which a repeated call makes no second job, or "". Only a profile can promise that.
func (p *Plan) IdempotencyArg() string {
	if p.driver == nil {
		return ""
	}
	if _, ok := p.create.param(p.driver.IdempotencyArg); !ok && p.driver.builtin {
		return ""
	}
	return p.driver.IdempotencyArg
}
