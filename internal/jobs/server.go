package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcptask/internal/jobs/infer"
	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/tools"
)

// Tool is an entry of the server's tool list.
type Tool = tools.Entry

// Caller calls one tool and returns its raw CallToolResult, also when that is
// isError. An error is a transport or JSON-RPC error. With slow, the tool may
// block on purpose.
type Caller func(ctx context.Context, tool string, args json.RawMessage, slow bool) (json.RawMessage, error)

// Server is what is known of one server's job tools. It is safe for concurrent use.
type Server struct {
	tools *tools.Catalog
	given *Profile
	known []*kind // of the given profile, or else of the built-in ones that match

	kinds   sync.Map // origin → *kind, for inferred and saved profiles
	pollers sync.Map // create tool → []infer.Poller
	exprs   sync.Map // source → *profile.Expr, so that jobs share what inference wrote
}

// A kind is the profile for one kind of job on one server.
type kind struct {
	*profile.Profile
	server *Server
	origin origin
	// untrusted marks a profile from a record, which may have been edited.
	untrusted bool
}

// NewServer binds the given profile, or with nil the built-in ones that match, to the tools.
func NewServer(list []Tool, given *Profile) (*Server, error) {
	s := &Server{tools: tools.NewCatalog(list), given: given}
	var err error
	switch {
	case given == nil:
		for _, f := range builtinFiles() {
			if recognises(f.match, s.tools) {
				kinds, _ := s.bindBuiltin(f.profile()) // A profile that does not fit is not this server's.
				s.known = append(s.known, kinds...)
			}
		}
	case !given.builtin:
		s.known, err = s.bind(given.Profile)
	case given.Name != inferOnly:
		s.known, err = s.bindBuiltin(given.Profile)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// bindBuiltin returns the kinds that the server has tools for. It fails if there are none.
func (s *Server) bindBuiltin(p *profile.Profile) (kinds []*kind, err error) {
	for _, whole := range p.Expand() {
		k := &kind{Profile: withoutMissingTools(whole, s.tools), server: s, origin: origin{Builtin: whole.Name}}
		missing := k.HasTools(s.tools)
		if missing != nil {
			err = missing
		} else {
			kinds = append(kinds, k)
		}
	}
	if len(kinds) == 0 {
		return nil, err
	}
	return kinds, nil
}

func (s *Server) bind(p *profile.Profile) ([]*kind, error) {
	if err := p.Fits(s.tools); err != nil {
		return nil, err
	}
	var kinds []*kind
	for _, whole := range p.Expand() {
		kinds = append(kinds, &kind{Profile: whole, server: s, origin: origin{Profile: portable(whole)}})
	}
	return kinds, nil
}

// inferred returns the kind of job that a poller follows.
func (s *Server) inferred(p infer.Poller) *kind {
	o := origin{Poll: p.Tool.Name, IDArg: p.ID.Name}
	k, ok := s.kinds.Load(o)
	if !ok {
		k, _ = s.kinds.LoadOrStore(o, &kind{Profile: p.Profile(s.tools), server: s, origin: o})
	}
	return k.(*kind)
}

// pollersFor returns the ways to poll what a tool starts, likeliest first.
func (s *Server) pollersFor(create *tools.Tool) []infer.Poller {
	found, ok := s.pollers.Load(create.Name)
	if !ok {
		found, _ = s.pollers.LoadOrStore(create.Name, infer.Pollers(s.tools, create))
	}
	return found.([]infer.Poller)
}

// expr returns the compiled form of an expression that inference wrote.
func (s *Server) expr(source string) *profile.Expr {
	e, _ := s.exprs.LoadOrStore(source, profile.NewExpr(source))
	return e.(*profile.Expr)
}

// HasJobs reports whether a profile applies, or a tool plainly polls jobs.
func (s *Server) HasJobs() bool {
	return len(s.known) > 0 || slices.ContainsFunc(infer.Pollers(s.tools, nil), infer.Poller.ForJobs)
}

// Job returns a job that was made elsewhere.
func (s *Server) Job(id string) (*Job, error) {
	k, err := s.sole()
	if err != nil {
		return nil, err
	}
	return &Job{id: id, kind: k}, nil
}

// sole returns the server's one way to follow a job whose create call is not known.
func (s *Server) sole() (*kind, error) {
	polled := slices.DeleteFunc(slices.Clone(s.known), func(k *kind) bool { return k.FirstPoll() == nil })
	switch len(polled) {
	case 0:
		p, err := infer.Sole(s.tools)
		if err != nil {
			return nil, giveUp(nil, anyPoll, `%v; name one under "status" in a profile`, err)
		}
		return s.inferred(p), nil
	case 1:
		return polled[0], nil
	}
	var names []string
	for _, k := range polled {
		names = append(names, k.Name)
	}
	return nil, &Unfollowable{Reason: fmt.Sprintf("the server has several kinds of job; choose the profile %s", strings.Join(names, " or "))}
}

func (k *kind) isBuiltin() bool  { return k.origin.Builtin != "" }
func (k *kind) isInferred() bool { return k.origin.Poll != "" }

// poller returns the tool that first asks about a job, with its argument for the id.
func (k *kind) poller() infer.Poller {
	step := k.FirstPoll()
	t, name := k.server.tools.Find(step.Tool), step.IDArgument()
	id, ok := t.Param(name)
	if !ok {
		id = tools.NewParam(name)
	}
	return infer.Poller{Tool: t, ID: id}
}
