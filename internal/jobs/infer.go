package jobs

import (
	"slices"
	"strings"

	"mcptask/internal/jsonx"
)

// infer writes the profile that follows from a poller: its siblings fill the
// other steps, and the general rules read the replies.
func (s *Server) infer(p poller) *driver {
	o := origin{Poll: p.tool.Name, IDArg: p.id.name}
	if d, ok := s.drivers.Load(o); ok {
		return d.(*driver)
	}
	byRole := map[role][]*tool{}
	for _, t := range s.tools.all() {
		if t.Name != p.tool.Name && p.sibling(t) {
			byRole[t.role()] = append(byRole[t.role()], t)
		}
	}
	byRole[p.tool.role()] = []*tool{p.tool}
	// Of two tools in one role neither is taken: the wrong one could mislead or harm.
	pick := func(roles ...role) *tool {
		for _, r := range roles {
			if len(byRole[r]) == 1 {
				return byRole[r][0]
			}
		}
		return nil
	}

	status, wait, result := pick(roleStatus, roleGet), pick(roleWait), pick(roleResult)
	if status == nil && wait == nil {
		status = p.tool
	}
	if wait == nil && status.blocks() {
		wait = status
	}
	details := pick(roleGet)
	if details == status {
		details = nil
	}
	if result == nil {
		result = details
	}
	if result == status {
		result = nil
	}
	profile := &Profile{
		Name: "inferred", ID: newExpr(auto), Keep: newExpr(auto), State: newExpr(auto),
		Status: p.step(status), Wait: p.step(wait), Result: p.step(result),
		Cancel: p.step(pick(roleCancel)), Events: p.step(pick(roleEvents)), Details: p.step(details),
		List: s.inferList(p),
	}
	d, _ := s.drivers.LoadOrStore(o, &driver{profile, s.tools, o})
	return d.(*driver)
}

// sibling reports whether t is about the same jobs as the poller, and needs nothing more.
func (p poller) sibling(t *tool) bool {
	if _, ok := t.param(p.id.name); !ok {
		return false
	}
	for _, other := range t.params {
		_, shared := p.tool.param(other.name)
		if other.required && !shared && !other.filledIn() {
			return false
		}
	}
	return p.covers(t.nouns())
}

// covers reports whether the nouns name nothing but the poller's jobs.
func (p poller) covers(nouns []string) bool {
	own := slices.Concat(p.tool.words, p.id.words)
	if len(p.id.words) > 1 { // the argument tells get_query_result(task_id) from another thing's tool
		nouns = (readVerbs + changeVerbs).drop(nouns)
	}
	// With an argument as vague as "id", cancel_build is not for what get_job reads.
	vague := len(p.id.words) == 1 && jobNouns.hasAny(own)
	return !slices.ContainsFunc(nouns, func(w string) bool {
		return !hasAkin(own, w) && (vague || !wordSet(" job jobs task tasks ").has(w))
	})
}

func (p poller) step(t *tool) *step {
	if t == nil {
		return nil
	}
	s := &step{Tool: t.Name}
	var members []string
	for _, arg := range t.params {
		value := "$kept." + jqKey(arg.name)
		switch {
		case fold(arg.name) != fold(p.id.name):
			if !arg.repeatable() {
				continue
			}
		case fold(arg.name) == "url" && t.role() < roleWait && t != p.tool:
			value = "$kept." + linkKey(t)
			s.When = newExpr(value)
		default:
			value = "$id"
		}
		members = append(members, jqKey(arg.name)+": "+value)
	}
	s.Arguments = newExpr("{" + strings.Join(members, ", ") + "}")
	return s
}

// linkKey names the kept URL for a tool of a server that gives each step a URL of its own.
func linkKey(t *tool) string {
	if t.role() == roleCancel {
		return "cancel_url"
	}
	return "result_url"
}

var identifier = pattern(`^[a-z_]\w*$`)

func jqKey(name string) string {
	if identifier().MatchString(name) {
		return name
	}
	quoted, _ := jsonx.Marshal(name) // a string always marshals
	return string(quoted)
}

func (s *Server) inferList(p poller) *listing {
	var found []string
	for _, t := range s.tools.all() {
		needsArguments := slices.ContainsFunc(t.params, func(p param) bool { return p.required })
		if t.role() == roleList && !needsArguments && len(s.ownNouns(t)) > 0 && p.covers(t.nouns()) {
			found = append(found, t.Name)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return &listing{Tool: found[0]}
}

// repeated is the general rule for "keep": the arguments that later calls share
// with the create call, and the URLs that its reply gives for them.
func (d *driver) repeated(args map[string]any, r *reply) map[string]any {
	_, id := d.idParam()
	kept := map[string]any{}
	for _, f := range d.steps() {
		t := d.tools.find(f.value.Tool)
		for _, p := range t.params {
			switch {
			case fold(p.name) == "url" && fold(id.name) == "url":
				for _, l := range r.levels(nil) {
					if v := member(l.object, "cancelurl"); v != nil {
						kept["cancel_url"] = v
					}
					if v := member(l.object, "resulturl", "responseurl"); v != nil {
						kept["result_url"] = v
					}
				}
			case fold(p.name) != fold(id.name) && p.repeatable():
				if v := p.valueIn(args, r); v != nil {
					kept[p.name] = v
				}
			}
		}
	}
	return kept
}

// valueIn finds an argument's value in the create call or, if it is required, in its reply.
func (p param) valueIn(args map[string]any, r *reply) any {
	if v := member(args, fold(p.name)); v != nil || !p.required {
		return v
	}
	for _, l := range r.levels(nil) {
		if v := member(l.object, fold(p.name)); scalar(v) != "" {
			return v
		}
	}
	return nil
}
