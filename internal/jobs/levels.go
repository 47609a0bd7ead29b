package jobs

import (
	"slices"
	"strings"
)

// A level is an object of a reply that may describe the job: the reply itself,
// or one reached through envelopes. Rows of a list and echoed input are not levels.
type level struct {
	object  map[string]any
	key     string // under which it lies; "" at the top
	depth   int
	payload bool // it may be the job's output rather than the job
}

const (
	maxDepth   = 4
	maxMembers = 200 // a larger object is data

	envelopeKeys = jobNouns + " status state value reference metadata info details detail final current attributes properties "
	payloadKeys  = wordSet(" data result results response output body payload content ")
	echoKeys     = wordSet(" input inputs arguments args params parameters options config previous parent error ")
)

// A subject is what is known of the job that a reply should be about.
type subject struct {
	id    string
	nouns []string // of the tool that was asked
}

func (s *subject) names(word string) bool { return s != nil && hasAkin(s.nouns, word) }

// heldBy reports whether the object has the job's id as a member.
func (s *subject) heldBy(object map[string]any) bool {
	if s == nil || s.id == "" {
		return false
	}
	for key, v := range object {
		// A short id, such as 1, could equal any count or code.
		if scalar(v) == s.id && (len(s.id) > 3 || (handleWords + jobNouns).has(last(words(key)))) {
			return true
		}
	}
	return false
}

// names reports whether the reply has the job's id as a member.
func (r *reply) names(id string) bool {
	s := &subject{id: id}
	return slices.ContainsFunc(r.levels(s), func(l level) bool { return s.heldBy(l.object) })
}

// otherID returns the id of another job, if the reply gives that beside a status
// and under the name of the poll's argument. Ids may come back longer or shorter.
func (r *reply) otherID(s *subject, argument string) string {
	if r.names(s.id) {
		return ""
	}
	for _, l := range r.levels(s) {
		id := scalar(member(l.object, fold(argument)))
		if !strings.Contains(fold(id), fold(s.id)) && !strings.Contains(fold(s.id), fold(id)) && len(stateWords(l.object, s)) > 0 {
			return id
		}
	}
	return ""
}

// levels returns the reply's levels, outermost first.
func (r *reply) levels(s *subject) []level {
	all := r.outermost(s)
	for i := 0; i < len(all) && all[i].depth < maxDepth; i++ {
		for _, key := range keys(all[i].object) {
			if l, ok := all[i].open(key, s); ok {
				all = append(all, l)
			}
		}
	}
	return all
}

// outermost returns the levels at the top. Text counts as one object of its
// "Label: value" lines, beside any JSON that follows a heading.
func (r *reply) outermost(s *subject) []level {
	var all []level
	v, payload := r.json, false
	if v == nil {
		var prose string
		prose, v = splitJSON(r.text)
		if found := labels(prose, s); len(found) > 0 {
			all, payload = []level{{object: found}}, len(stateWords(found, s)) > 0
		}
	}
	if object := s.pick(v, true); object != nil {
		all = append(all, level{object: object, payload: payload})
	}
	return all
}

// open returns the level under one of l's members, if there is one.
func (l level) open(key string, s *subject) (level, bool) {
	v, ws := l.object[key], words(key)
	if _, isList := v.([]any); isList && s.heldBy(l.object) {
		return level{}, false // the job's steps, which may carry its id
	}
	inner := level{s.pick(v, l.depth == 0 && jobNouns.has(last(ws))), last(ws), l.depth + 1, l.payload}
	switch {
	case inner.object == nil, echoKeys.hasAny(ws), fold(key) == "request" && len(l.object) > 1 && !s.heldBy(inner.object):
		return level{}, false
	case s.heldBy(inner.object), s != nil && key == s.id:
		inner.payload = false
	case payloadKeys.has(inner.key):
		inner.payload = true
	case envelopeKeys.has(inner.key), s.names(inner.key), len(l.object) == 1:
	case l.depth == 0 && callWord(scalar(member(l.object, "status"))): // an envelope, whatever it calls its content
		inner.payload = true
	default:
		return level{}, false
	}
	return inner, true
}

// pick returns v if it is an object, or of a list the one row that is the job.
// With lone, the only row of a list will do unless it has another id.
func (s *subject) pick(v any, lone bool) map[string]any {
	if rows, ok := v.([]any); ok && len(rows) <= maxMembers {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row any) bool {
			object, _ := row.(map[string]any)
			anonymous := s == nil || s.id == "" || member(object, "id") == nil
			return !s.heldBy(object) && (!lone || len(rows) > 1 || !anonymous)
		})
		if len(rows) == 1 {
			v = rows[0]
		}
	}
	if object, _ := v.(map[string]any); len(object) <= maxMembers {
		return object
	}
	return nil
}
