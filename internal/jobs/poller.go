package jobs

import (
	"cmp"
	"slices"
	"strings"
)

// A poller is a tool that might report on a job, with the argument for its id.
type poller struct {
	tool    *tool
	id      param
	kinship int  // with the create tool: shared nouns, and mentions in descriptions
	taken   bool // its nouns are those of another create tool
}

// aboutJobs reports whether the tool's name says that its subject is running work.
func (t *tool) aboutJobs() bool {
	nouns := t.nouns()
	return jobNouns.has(last(nouns)) || last(nouns) == "item" && jobNouns.hasAny(nouns)
}

// plain reports whether the tool is for jobs whatever else the server has.
func (p poller) plain() bool {
	return p.tool.role() >= roleWait || p.tool.aboutJobs() || p.tool.role() == roleResult && idWords.has(last(p.id.words))
}

// preference orders tools by how likely each is to show a job's status.
func (p poller) preference() int {
	n := map[role]int{roleStatus: 3, roleWait: 2, roleGet: 1}[p.tool.role()]
	if p.id.required {
		n++
	}
	return n
}

func (p poller) score() int {
	if p.taken {
		return p.preference() - 4
	}
	return 4*p.kinship + p.preference()
}

// pollers lists the ways to poll what create starts, or with nil any job, likeliest first.
func (s *Server) pollers(create *tool) []poller {
	var found []poller
	for _, t := range s.tools.all() {
		if t.role() < roleResult || create != nil && t.Name == create.Name {
			continue
		}
		for _, p := range t.params {
			candidate := poller{tool: t, id: p}
			if !t.pollsBy(p, create) {
				continue
			}
			if create != nil {
				candidate.kinship, candidate.taken = s.kinship(create, candidate)
			}
			if create == nil || candidate.kinship > 0 || candidate.plain() {
				found = append(found, candidate)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b poller) int { return cmp.Compare(b.score(), a.score()) })
	return found
}

// pollsBy reports whether p can take the id, with a source for every other required argument.
func (t *tool) pollsBy(p param, create *tool) bool {
	if !p.handle() && (!p.required || !p.single() || secret(p.name) || t.role() < roleWait || p.waitLimit()) {
		return false
	}
	// Where a job lives is not which job it is.
	if scopeWords.hasAny(idWords.drop(p.words)) && !slices.ContainsFunc(p.words, func(w string) bool { return hasAkin(t.nouns(), w) }) {
		return false
	}
	return !slices.ContainsFunc(t.params, func(other param) bool {
		if !other.required || other.name == p.name || other.filledIn() {
			return false
		}
		if create == nil || other.content() { // a tool that wants the prompt again may run it again
			return true
		}
		_, repeated := create.param(other.name)
		return !repeated && !other.handle()
	})
}

// kinship counts what ties a poller to the create tool, and reports whether it
// is tied more closely to another.
func (s *Server) kinship(create *tool, p poller) (n int, taken bool) {
	nouns := s.ownNouns(p.tool)
	for _, w := range handleWords.drop(p.id.words) {
		if !hasAkin(nouns, w) {
			nouns = append(nouns, w)
		}
	}
	shared := func(t *tool) int {
		return len(slices.DeleteFunc(slices.Clone(nouns), func(w string) bool { return !hasAkin(t.words, w) }))
	}
	n = shared(create)
	if mentions(create.Description, p.tool) || mentions(p.tool.Description, create) {
		n += 2
	}
	specific := len(jobNouns.drop(nouns)) > 0
	return n, n == 0 && specific && slices.ContainsFunc(s.tools.all(), func(t *tool) bool { return t.role() == roleOther && shared(t) > 0 })
}

// ownNouns are a tool's nouns less the prefix that all the server's tools share.
func (s *Server) ownNouns(t *tool) []string {
	all := s.tools.all()
	return slices.DeleteFunc(t.nouns(), func(w string) bool {
		return w == t.words[0] && !slices.ContainsFunc(all, func(other *tool) bool { return len(other.words) == 0 || other.words[0] != w })
	})
}

// choosePoller picks the poller that a create reply has an id for. The id is "" if none has.
func choosePoller(pollers []poller, create *tool, args map[string]any, r *reply) (poller, string, error) {
	type choice struct {
		poller
		value string
		score int
	}
	var choices []choice
	for _, p := range pollers {
		id, sure := findID(r, p.tool, p.id)
		named := mentions(r.text, p.tool)
		specific := sure == byName && len(p.id.words) > 1
		if sure == notFound || p.taken && !named && !specific || !p.satisfied(args, r) {
			continue
		}
		score := p.score() + 3*int(sure)
		if named {
			score += 8
		}
		// An argument of the create call names what the job is made from, unless the caller names the job.
		if echoed(args, id) {
			if !specific || !create.takesJobName() || !jobNouns.hasAny(p.id.words) || hasOtherID(r, id) {
				continue
			}
			score -= 8
		} else if len(p.id.words) > 1 && member(args, fold(p.id.name)) != nil {
			continue
		}
		score *= 2 // so that the next rule only breaks ties
		if create.makes(p.tool) {
			score++
		}
		choices = append(choices, choice{p, id, score})
	}
	if len(choices) == 0 {
		return poller{}, "", nil
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.score, a.score) })
	best := choices[0]
	for _, c := range choices[1:] {
		if c.score == best.score && (c.value != best.value || !best.sibling(c.tool)) {
			return poller{}, "", unfollowable(r, `%s and %s are equally likely to report on job %s; name one under "status" in a profile`,
				best.tool.Name, c.tool.Name, best.value)
		}
	}
	return best.poller, best.value, nil
}

// makes reports whether t creates just what poll reads: create_flow makes a flow,
// not a flow's job. Another verb is no such sign, as trigger_flow may make a flow's run.
func (t *tool) makes(poll *tool) bool {
	return slices.Contains(t.words, "create") && slices.Equal(t.nouns(), poll.nouns())
}

// takesJobName tells submit_job(job_name) from trigger_build(job_name), where the
// name is a definition's and its status may be that of an earlier run.
func (t *tool) takesJobName() bool {
	return wordSet(" create submit start enqueue ").hasAny(t.words) && !wordSet(" run build execution ").hasAny(t.words)
}

func echoed(args map[string]any, id string) bool {
	return slices.ContainsFunc(keys(args), func(name string) bool {
		return scalar(args[name]) == id && (len(id) > 3 || handleWords.has(last(words(name))))
	})
}

// hasOtherID reports whether the reply has a plain "id" that differs from id.
func hasOtherID(r *reply, id string) bool {
	return slices.ContainsFunc(r.levels(nil), func(l level) bool {
		other := scalar(member(l.object, "id"))
		return other != "" && other != id
	})
}

// satisfied reports whether the create call gives every other argument that the tool requires.
func (p poller) satisfied(args map[string]any, r *reply) bool {
	return !slices.ContainsFunc(p.tool.params, func(other param) bool {
		return other.required && other.name != p.id.name && !other.filledIn() && other.valueIn(args, r) == nil
	})
}

// solePoller returns the one way to poll a job of which only the id is known.
func (s *Server) solePoller() (poller, error) {
	pollers := s.pollers(nil)
	if slices.ContainsFunc(pollers, poller.plain) {
		pollers = slices.DeleteFunc(pollers, func(p poller) bool { return !p.plain() })
	} else {
		// Without a telling name, a tool that starts or cancels the same thing is the sign.
		pollers = slices.DeleteFunc(pollers, func(p poller) bool {
			return !slices.ContainsFunc(s.tools.all(), func(t *tool) bool {
				return (submitVerbs + cancelVerbs).hasAny(t.words) && hasAkin(t.words, last(p.tool.nouns()))
			})
		})
	}
	if len(pollers) == 0 {
		return poller{}, unfollowable(nil, `no tool of the server is clearly a safe way to poll a job by its id alone; name one under "status" in a profile`)
	}
	best := pollers[0]
	rivals := []string{best.tool.Name}
	for _, p := range pollers[1:] {
		another := p.tool == best.tool || !best.sibling(p.tool)
		if another && (p.preference() == best.preference() || p.tool.role() >= roleWait && p.id.required) {
			rivals = append(rivals, p.tool.Name+" by "+p.id.name)
		}
	}
	if len(rivals) > 1 {
		rivals[0] += " by " + best.id.name
		return poller{}, unfollowable(nil, `a job could be polled with %s; name one under "status" in a profile`, strings.Join(rivals, " or "))
	}
	return best, nil
}

// mentions reports whether text names the tool, in a way that plain words could not.
func mentions(text string, t *tool) bool {
	if len(t.words) < 2 {
		return false
	}
	return slices.Contains(strings.FieldsFunc(head(text, textLimit), func(r rune) bool {
		return fold(string(r)) == "" && (!strings.ContainsRune("_-.", r) || r != '_' && !strings.ContainsRune(t.Name, r))
	}), t.Name)
}
