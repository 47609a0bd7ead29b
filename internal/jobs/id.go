package jobs

import (
	"regexp"
	"slices"
	"strings"
)

// A certainty says how well a value was tied to the argument that will take it.
type certainty int

const (
	notFound certainty = iota
	byShape            // the only word in the text that looks like an id
	byKind             // "id" or "task_id", for an argument named "job_id"
	byName
)

const maxIDLength = 2048

// findID looks in a create reply for the value of the poll tool's argument p.
func findID(r *reply, poll *tool, p param) (string, certainty) {
	s := &subject{nouns: slices.Concat(poll.nouns(), handleWords.drop(p.words))}
	best, sure, rivals := "", notFound, false
	bestScore := 0
	for _, l := range r.levels(s) {
		for _, key := range keys(l.object) {
			id := scalar(l.object[key])
			if r.json == nil {
				id, _, _ = strings.Cut(id, " ")
				id = strings.Trim(id, `"'.,;)`)
			}
			score := matchKey(key, l, poll, p, s)
			if id == "" || len(id) > maxIDLength || score == 0 || p.numeric() && !p.allows("string") && !digits(id) {
				continue
			}
			if score > bestScore {
				best, bestScore, rivals = id, score, false
			} else if score == bestScore && id != best && l.depth == 0 {
				rivals = true
			}
		}
	}
	switch {
	case rivals:
		return "", notFound
	case bestScore >= scoreName:
		sure = byName
	case bestScore > 0:
		sure = byKind
	case r.json == nil:
		return idInProse(head(r.text, textLimit), p, s)
	}
	return best, sure
}

const (
	scoreRequest = iota + 1 // request_id, which is as often the HTTP request's
	scoreUUID
	scoreID
	scoreJobID
	scoreName
	scoreToolAndName // status_url, for the argument url of the tool status
)

// matchKey scores a member's name as the source of the argument p.
func matchKey(key string, l level, poll *tool, p param, s *subject) int {
	ws := words(key)
	if len(ws) == 0 {
		return 0
	}
	name, want, scope := fold(key), fold(p.name), ws[:len(ws)-1]
	switch {
	case name == last(poll.words)+want:
		return scoreToolAndName
	case name == want, name+"s" == want, l.key+name == want, len(p.words) > 1 && len(ws) > len(p.words) && strings.HasSuffix(name, want) && strings.Contains(key, " "):
		return scoreName
	case len(p.words) > 1 && wordSet(" name number arn ").has(last(p.words)) &&
		(name == last(p.words) || name+last(p.words) == want && hasDigit(scalar(l.object[key]))):
		return scoreUUID // either half of build_number
	case !(idWords + jobNouns + " handle ticket ").has(last(p.words)):
		return 0
	case !idWords.has(last(ws)):
		if len(ws) == 1 && (s.names(name) || name == "job" || name == "task") && idLike(scalar(l.object[key])) {
			return scoreUUID
		}
		return 0
	case name == "id":
		return scoreID
	case len(scope) == 0:
		return scoreUUID
	case hasAkin(p.words, last(scope)), len(p.words) == 1 && s.names(last(scope)):
		return scoreJobID
	case s.names(last(scope)): // job_id beside id may be the definition that a run_id ran
		return scoreUUID
	case last(scope) == "request":
		if len(scope) == 1 {
			return scoreRequest
		}
	case jobNouns.has(last(scope)):
		return scoreUUID
	}
	return 0
}

var (
	token     = pattern(`[^\s"',;()\[\]{}]*[^\s"',;()\[\]{}.:!?]`)
	timestamp = pattern(`^\d{4}-\d\d-\d\d|^\d+(\.\d+)*[a-z]{0,3}$|://`)
)

// idInProse finds an id in sentences: after a label, after the job's noun, or alone of its shape.
func idInProse(text string, p param, s *subject) (string, certainty) {
	text = strings.NewReplacer("**", "", "`", "").Replace(text)
	const value = `\b(?: is)?[\s:=#"'(\[]+([^\s"',;()\[\]{}]*[^\s"',;()\[\]{}.:!?])`
	after := func(label string) []string {
		var found []string
		for _, m := range regexp.MustCompile(`(?i)\b(?:`+label+`)`+value).FindAllStringSubmatch(text, -1) {
			if hasDigit(m[1]) && !strings.Contains(m[1], "://") || idLike(m[1]) {
				found = append(found, m[1])
			}
		}
		return found
	}
	if id := only(after(strings.Join(p.words, `[ _-]?`))); id != "" {
		return id, byName
	}
	if !(idWords + jobNouns + " handle ticket ").has(last(p.words)) {
		return "", notFound
	}
	nouns := strings.Join(append([]string{"job", "task"}, s.nouns...), "|")
	for _, label := range []string{`(?:` + nouns + `)[ _-]?id`, `id`, nouns} {
		id := only(after(label))
		switch {
		case id == "":
		case len(p.words) > 1 && id == only(after(p.words[len(p.words)-2])): // "pipeline #7", for pipeline_id
			return id, byName
		default:
			return id, byKind
		}
	}
	// The odd word in a complaint is as likely what it complains of.
	if id := only(idLikeWords(text)); id != "" && readProse(text, nil).meaning != errored {
		return id, byShape
	}
	return "", notFound
}

func idLikeWords(text string) []string {
	return slices.DeleteFunc(token().FindAllString(text, -1), func(w string) bool { return !idLike(w) })
}

// idLike reports whether a word looks made by a machine.
func idLike(word string) bool {
	return len(word) >= 8 && hasDigit(word) && !strings.ContainsAny(word, " ./=:") &&
		(digits(word) || !timestamp().MatchString(word))
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func digits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// only returns the value that all of the list equal, or "".
func only(list []string) string {
	if list = slices.Compact(list); len(list) == 1 {
		return list[0]
	}
	return ""
}
