package status

import (
	"slices"
	"strings"

	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/words"
)

const (
	// subjects and linkingWords may stand in a sentence without adding to its status.
	subjects     words.Set = " job task run operation execution generation process "
	linkingWords words.Set = " the your this it has have is was been now successfully for of status state "
	// ongoingWords make any status that follows them unfinished, as in "is being generated".
	ongoingWords words.Set = " being still currently getting "
	// partNouns name a part of a job, or something beside it.
	partNouns = otherScopes + " stage phase part attempt item test lookup poll request "
	// causeWords lead from a failure to its cause.
	causeWords words.Set = " with after due because by at during while on in to "
)

var (
	quotation   = words.Pattern(`"[^"]*"|“[^”]*”|(^|\s)'[^']*'`)
	sentenceEnd = words.Pattern(`[.!](\s|$)`)
	notYet      = words.Pattern(`\bstill (\w+ing|queued|in )|(not|n.t).(yet.|been )?(ready|finished|done|complete)|not.yet.available|in.progress`)
	underWay    = words.Pattern(`\b((is|now|currently) (being|\w+ing)|check (back|again)|remaining|\d\d?(\.\d+)?%|running|processing|queued|in (the )?queue|pending|generating|not yet)(\W|$)`)
	// hedge matches what may follow a stage's success, and not the job's.
	hedge = words.Pattern(`\b(not|never|once|until|will|partial\w*|but|only|next|steps?|stage|now \w+ing)\b|n't|\d ?(of|/) ?\d+\b|(^|[.!] )\W*\w{3,}ing\b`)
	// delivery matches the words that hand over a job's output.
	delivery = words.Pattern(`^[\w ]{0,30}:? *https?://|^[\w ]{0,20}\bsaved\b`)
)

// Sentence returns the status that the first line of a text gives, or "". An
// ending counts only in a sentence that says nothing else. Later lines may be
// the job's own output, where any word can appear.
func Sentence(text string, job reply.Job) string {
	line, _, _ := strings.Cut(strings.TrimSpace(reply.Head(text, 400)), "\n")
	if unquoted := strings.Trim(line, `"`); !strings.Contains(unquoted, " ") {
		line = unquoted
	}
	line, named := replaceID(line, job.ID)
	line = harmless().ReplaceAllString(quotation().ReplaceAllString(line, " "), " ")
	if lookupFailed().MatchString(line) || strings.HasSuffix(strings.TrimSpace(line), "?") {
		return ""
	}
	if word := wholeStatus(line, job, named); word != "" {
		return word
	}
	if notYet().MatchString(line) || underWay().MatchString(line) && !trouble().MatchString(line) {
		return "working"
	}
	return ""
}

// replaceID puts "job" in the place of the job's id and of the noun before it.
func replaceID(line, id string) (_ string, named bool) {
	tokens := strings.Fields(strings.NewReplacer("*", "", "`", "").Replace(line))
	for i, token := range tokens {
		if id == "" || strings.Trim(token, `"'#()[].,:;!`) != id {
			continue
		}
		if i > 0 && partNouns.Has(words.Fold(tokens[i-1])) && !words.Jobs.Has(words.Fold(tokens[i-1])) {
			continue // "Step 2" is not job 2.
		}
		tokens[i], named = "job"+strings.TrimLeft(token[strings.Index(token, id)+len(id):], `"')]`), true
		if i > 0 && Of(tokens[i-1]) == Unknown && !words.HasDigit(tokens[i-1]) {
			tokens[i-1] = ""
		}
		if i+2 < len(tokens) && strings.HasPrefix(tokens[i+1], "(") && strings.HasSuffix(tokens[i+1], ")") && Of(tokens[i+1]) == Unknown {
			tokens[i+1] = "" // This is the job's name.
		}
	}
	return strings.Join(tokens, " "), named
}

// wholeStatus reads a line whose first sentence is a subject and a status.
func wholeStatus(line string, job reply.Job, named bool) string {
	sentences := append(sentenceEnd().Split(line, 2), "")
	clauses := append(remarkStart().Split(sentences[0], 2), "")
	said, hasSubject := dropSubject(words.Split(clauses[0]), job)
	if len(said) == 0 && named { // The status follows the colon of "Job 7: done".
		clauses = append(remarkStart().Split(clauses[1], 2), "")
		said, _ = dropSubject(words.Split(clauses[0]), job)
	}
	if len(said) == 0 {
		return ""
	}
	if ongoingWords.Has(said[0]) && hasSubject {
		return "working"
	}
	if len(said) == 2 && said[1] == "failed" && named && !hasSubject && Of(said[0]) == Unknown && !words.HasDigit(said[0]) && !partNouns.Has(said[0]) {
		said, hasSubject = said[1:], true // The server has its own noun, as in "Clip failed for job 7".
	}
	if len(said) > 1 && Of(said[0]).IsBad() && causeWords.Has(said[1]) && hasSubject {
		clauses[1], said = strings.Join(said[1:], " ")+" "+clauses[1], said[:1]
	}
	word, remark, rest := strings.Join(said, " "), strings.Trim(clauses[1], " )]"), sentences[1]
	switch m := Of(word + ": " + remark); {
	case m == Working && (hasSubject || len(said) == 1):
		return "working"
	case Of(word) == Succeeded && delivery().MatchString(remark):
		remark, rest = "", remark
		fallthrough
	case m == Succeeded:
		if len(said) == 1 && !stageWords.Has(word) && isWholeSuccess(word, hasSubject, remark, rest) {
			return word
		}
	case m.IsBad() && m != Error && !goingOnWords.HasAny(words.Split(rest)):
		if badExit().MatchString(line) && hasSubject {
			return "failed"
		}
		if len(said) == 1 && Of(word) == m && (hasSubject || remark+rest == "") || hasSubject && successWords.Has(said[0]) && !words.HasDigit(word) && remark == "" {
			return word
		}
	case (m == Ready || m == TimedOut && named || m == Ended) && len(said) <= 2 && remark+rest == "" && word != "ok":
		return word
	}
	return ""
}

// dropSubject removes the words that name the job or only link. It reports whether the job was named before the status.
func dropSubject(ws []string, job reply.Job) (said []string, hasSubject bool) {
	isSubject := func(w string) bool { return subjects.Has(w) || job.IsCalled(w) && Of(w) == Unknown }
	for _, w := range ws {
		hasSubject = hasSubject || len(said) == 0 && isSubject(w)
		if !isSubject(w) && !linkingWords.Has(w) {
			said = append(said, w)
		}
	}
	return slices.Clip(said), hasSubject
}

// isWholeSuccess judges a success by the sentences that follow it on its line.
func isWholeSuccess(word string, hasSubject bool, remark, rest string) bool {
	delivers := delivery().MatchString(rest)
	if delivers {
		rest, _, _ = strings.Cut(rest, "http")
	}
	if remark != "" || trouble().MatchString(rest) || underWay().MatchString(rest) || hedge().MatchString(rest) {
		return false
	}
	// With no subject, "Success" and "Done" may speak of the call.
	return delivers || hasSubject || rest == "" && !reply.IsCallWord(word)
}
