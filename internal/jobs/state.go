package jobs

import (
	"cmp"
	"slices"
	"strings"
)

// A reading is what one reply says of a job.
type reading struct {
	meaning meaning
	word    string
	atTop   bool // the word is the reply's outermost one
	prose   bool // read from a sentence, not a field
}

// A voice is what the outermost status word of a server's replies speaks of.
type voice string

const (
	ofEither voice = ""
	ofJob    voice = "job"  // it has said that the job is unfinished
	ofCall   voice = "call" // it said "success" for a job that had only been submitted
)

// A rank orders the members that may hold a status.
type rank int

const (
	rankState   rank = iota // status, job_state
	rankOutcome             // conclusion, result_state: how it ended, once it has
	rankWeak                // phase, render_status: heard only if nothing else speaks
)

type stateWord struct {
	text string
	rank rank
	bare bool // under "status" or "state" itself, as an envelope's word would be
}

const (
	stateKeys   wordSet = " status state statuses "
	stateScopes         = jobNouns + " final terminal current overall life cycle lifecycle "
	// otherScopes mark the status of something that is not the job.
	otherScopes wordSet = " wait delivery http previous prev old webhook callback payment billing desired target requested connection server api cache step check " +
		"error failed unable could cannot " // as in "Error getting the status: timeout"
)

// rankKey says whether a member holds a status, by its name.
func rankKey(key string, s *subject) (rank, bool) {
	ws := words(key)
	if n := len(ws); n > 1 && stateKeys.has(ws[n-2]) && wordSet(" humanized name text label list str string code ").has(ws[n-1]) {
		ws = ws[:n-1]
	}
	if len(ws) == 0 || otherScopes.hasAny(ws) {
		return 0, false
	}
	name, scope := last(ws), slices.DeleteFunc(stateScopes.drop(ws[:len(ws)-1]), s.names)
	switch {
	case stateKeys.has(name) && len(scope) == 0:
		return rankState, true
	case stateKeys.has(name) && (resultWords + " exit ").hasAll(scope),
		wordSet(" conclusion outcome result ").has(name) && len(scope) == 0:
		return rankOutcome, true
	}
	return rankWeak, stateKeys.has(name) || name == "phase" || name == "stage"
}

// stateWords lists the status words among an object's own members.
func stateWords(object map[string]any, s *subject) []stateWord {
	var found []stateWord
	for _, key := range keys(object) {
		rank, ok := rankKey(key, s)
		if !ok {
			continue
		}
		values, isList := object[key].([]any)
		if isList && rank != rankState {
			continue
		}
		if !isList {
			values = []any{object[key]}
		}
		for _, v := range values[:min(len(values), maxMembers)] {
			text := scalar(v)
			if _, numeric := number(v); numeric {
				if rank == rankState && fold(key) != "statuscode" && text != "200" {
					found = append(found, stateWord{text, rankWeak, false}) // a code, unless a word explains it
				}
				continue
			}
			// "result" more often holds the output than a verdict.
			if text == "" || fold(key) == "result" && (len(text) > 20 || len(words(text)) > 2 || !verdict(interpret(text)) && !strings.HasPrefix(fold(text), "partial")) {
				continue
			}
			found = append(found, stateWord{head(text, 200), rank, stateKeys.has(fold(key))})
		}
	}
	return found
}

func verdict(m meaning) bool { return m == succeeded || m >= errored && m != refused }

// readState applies the general rules to a reply.
func (p *Profile) readState(r *reply, s *subject, v voice) reading {
	levels := r.levels(s)
	got, enveloped := p.readWords(levels, s, v)
	seen := readFlags(levels, s)
	if got.meaning == silent && r.json == nil {
		if got = loneWord(r.text); got.meaning == silent || r.isError {
			got = readProse(r.text, s)
		}
		if got.meaning != silent && got.meaning != succeeded {
			return got
		}
	}

	if v == ofCall && got.atTop && (got.meaning == failed || got.meaning == errored) && !r.names(s.id) && r.passing() {
		return reading{meaning: refused}
	}

	// "success" is also what a server says of a call, with the job's state in prose beside it.
	if got.atTop && v != ofJob && callWord(got.word) || enveloped {
		if said := readProse(r.message(), s); said.meaning > unknown {
			return said
		}
		if said := loneWord(scalar(member(levels[0].object, "data", "result"))); said.meaning > unknown {
			return said
		}
		if seen.partial {
			return reading{meaning: unfinished, word: got.word}
		}
		data, has := levels[0].object["data"]
		hollow := has && data == nil && !s.heldBy(levels[0].object) // an envelope with nothing in it yet
		if (v == ofCall || hollow) && !seen.output && got.meaning == succeeded && !listed(p.Done, got.word) {
			got.meaning = silent
		}
	}
	if got.meaning == silent && enveloped && v == ofEither && seen.output {
		got.meaning = succeeded
	}
	return seen.weigh(got)
}

// readWords finds the job's status among the levels. It reports too whether it
// passed over a success word that may be only the envelope's.
func (p *Profile) readWords(levels []level, s *subject, v voice) (got reading, enveloped bool) {
	if len(levels) == 0 {
		return got, false
	}
	top := levels[0].object
	nested := !s.heldBy(top) && slices.ContainsFunc(levels[1:], func(l level) bool { return s.heldBy(l.object) })

	var best [rankWeak + 1]reading
	settled := false // the job itself has spoken, so a status in its output is data
	for i, l := range levels {
		if l.payload && settled {
			continue
		}
		for _, w := range stateWords(l.object, s) {
			m := p.interpret(w.text)
			aboutCall := i == 0 && w.bare && v != ofJob && m <= ready
			if aboutCall && nested && !listed(p.Done, w.text) {
				got.word, enveloped = w.text, true
				continue
			}
			if aboutCall && m == ready && len(levels) > 1 && len(stateWords(levels[1].object, s)) > 0 {
				continue
			}
			ownWord := s.heldBy(l.object) && (!aboutCall || !callWord(w.text)) || i == 0 && v == ofJob
			settled = settled || ownWord && w.rank == rankState
			// Of two words for success, the inner one is the job's.
			if known := best[w.rank].meaning; m > known || known == succeeded && m != silent && i > 0 {
				best[w.rank] = reading{meaning: m, word: w.text, atTop: i == 0}
			}
		}
	}

	state, outcome, weak := best[rankState], best[rankOutcome], best[rankWeak]
	switch {
	case state.meaning == silent:
		return cmp.Or(outcome, weak, got), enveloped && outcome.meaning == silent
	case state.meaning <= ended && outcome.meaning != silent:
		if outcome.meaning == unknown || outcome.meaning == unfinished && state.meaning == ended {
			outcome.meaning = ended
		}
		return outcome, false
	case state.atTop && v != ofJob && callWord(state.word) && (weak.meaning > unknown || weak.meaning > ready && !weak.atTop):
		return weak, false // an envelope's "success" yields even to a phase
	case state.meaning == succeeded && weak.meaning == unfinished && stageWords.has(fold(state.word)):
		state.meaning = unknown // the phase may be the next one, or left over from the last
	}
	return state, false
}

// callWord reports whether a word is one that envelopes use for a call that went well.
func callWord(word string) bool { return wordSet(" success ok ").has(fold(word)) }
