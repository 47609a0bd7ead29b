package jobs

import "slices"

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

// levels returns the reply's levels, outermost first. Text counts as one object
// of its "Label: value" lines, around any JSON that follows a heading.
func (r *reply) levels(s *subject) []level {
	var all []level
	add := func(v any, l level) {
		if list, ok := v.([]any); ok && len(list) == 1 {
			if row, _ := list[0].(map[string]any); l.depth == 0 || s.heldBy(row) || jobNouns.has(l.key) && l.depth == 1 && !s.heldBy(all[0].object) {
				v = row
			}
		}
		if l.object, _ = v.(map[string]any); l.object != nil && len(l.object) <= maxMembers {
			all = append(all, l)
		}
	}
	if r.json != nil {
		add(r.json, level{})
	} else {
		before, embedded := splitJSON(r.text)
		if found := labels(before); len(found) > 0 {
			add(found, level{})
		}
		add(embedded, level{payload: len(all) > 0 && len(stateWords(all[0].object, s)) > 0})
	}

	for i := 0; i < len(all) && all[i].depth < maxDepth; i++ {
		outer := all[i]
		for _, key := range keys(outer.object) {
			v, ws := outer.object[key], words(key)
			inner, _ := v.(map[string]any)
			l := level{key: last(ws), depth: outer.depth + 1, payload: outer.payload}
			switch {
			case echoKeys.hasAny(ws) || fold(key) == "request" && len(outer.object) > 1 && !s.heldBy(inner):
				continue
			case s.heldBy(inner), s != nil && key == s.id:
				l.payload = false
			case payloadKeys.has(l.key):
				l.payload = true
			case !envelopeKeys.has(l.key) && !s.names(l.key) && len(outer.object) > 1:
				continue
			}
			add(v, l)
		}
	}
	return all
}
