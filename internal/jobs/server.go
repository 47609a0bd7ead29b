package jobs

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Server is what is known of one server's job tools. It is safe for concurrent use.
type Server struct {
	tools   *catalog
	given   *Profile
	known   []*driver // the given profile, or else the built-in ones that match
	drivers sync.Map  // origin → *driver, so that jobs share compiled expressions
	plans   sync.Map  // create tool → []poller
}

// A driver is a profile bound to a server. Jobs of one kind share it.
type driver struct {
	*Profile
	tools  *catalog
	origin origin
}

// NewServer binds the given profile, or with nil the built-in ones that match, to the tools.
func NewServer(tools []Tool, given *Profile) (*Server, error) {
	s := &Server{tools: newCatalog(tools), given: given}
	switch {
	case given == nil:
		for _, p := range builtins() {
			if !p.matches(s.tools) {
				continue
			}
			for _, kind := range p.kinds() {
				if d, err := s.bind(kind); err == nil {
					s.known = append(s.known, d)
				}
			}
		}
	case !given.builtin || given.Name != inferOnly:
		for _, kind := range given.kinds() {
			d, err := s.bind(kind)
			if err != nil {
				return nil, err
			}
			if err := d.rehearse(); err != nil {
				return nil, err
			}
			s.known = append(s.known, d)
		}
	}
	return s, nil
}

// bind checks that the server has the profile's tools.
func (s *Server) bind(p *Profile) (*driver, error) {
	d := &driver{Profile: p, tools: s.tools}
	if p.builtin {
		d.Profile, d.origin.Builtin = p.within(s.tools), p.Name
	}
	for _, f := range d.toolNames() {
		if s.tools.find(f.value) == nil {
			return nil, fmt.Errorf("%s: the server has no tool %q", f.path, f.value)
		}
	}
	if p.builtin {
		return d, nil
	}
	if len(p.Create) > 0 && !slices.ContainsFunc(p.Create, func(name string) bool { return s.tools.find(name) != nil }) {
		return nil, fmt.Errorf("create: the server has no tool %q", p.Create[0])
	}
	var err error
	d.origin.Profile, err = p.portable()
	return d, err
}

// HasJobs reports whether a profile applies, or a tool plainly polls jobs.
func (s *Server) HasJobs() bool {
	return len(s.known) > 0 || slices.ContainsFunc(s.pollers(nil), poller.plain)
}

// Profile returns the profile in use for the create tool, which may be "", or
// else the inferred one.
func (s *Server) Profile(createTool string) (*Profile, error) {
	if createTool == "" {
		d, err := s.sole()
		if err != nil {
			return nil, err
		}
		return d.Profile, nil
	}
	plan, err := s.Plan(createTool, true)
	switch {
	case err != nil:
		return nil, err
	case plan == nil:
		return s.Profile("")
	case plan.driver != nil:
		return plan.driver.Profile, nil
	}
	p := *s.infer(plan.pollers[0]).Profile
	p.Create, p.Defaults, p.IdempotencyArg = []string{createTool}, plan.Defaults(), plan.IdempotencyArg()
	return &p, nil
}

// Job returns a job that was made elsewhere.
func (s *Server) Job(id string) (*Job, error) {
	d, err := s.sole()
	if err != nil {
		return nil, err
	}
	return &Job{id: id, driver: d}, nil
}

// sole returns the server's one way to follow a job whose create call is not known.
func (s *Server) sole() (*driver, error) {
	switch len(s.known) {
	case 0:
		p, err := s.solePoller()
		if err != nil {
			return nil, err
		}
		return s.infer(p), nil
	case 1:
		return s.known[0], nil
	}
	var names []string
	for _, d := range s.known {
		names = append(names, d.Name)
	}
	return nil, unfollowable(nil, "the server has several kinds of job; choose the profile %s", strings.Join(names, " or "))
}
