package jobs

import "strings"

var (
	quoted = pattern(`"[^"]*"|“[^”]*”|(^|\s)'[^']*'|https?://\S+`)

	saysLookupFailed = pattern(`\b(failed|error|unable|could ?n.t|cannot)\W+(\w+\W+){0,2}(get|ask|quer|check|fetch|retriev|poll|read|connect|reach|look|call|execut)\w*`)
	saysUnfinished   = pattern(`\b(still|not yet|(not|n.t) (\w+ )?(ready|finished|done|completed?|available)|in.progress|is currently \w+ing|is being|is (waiting|starting|working|rendering|building)|running|processing|queued|in (the )?queue|pending|generating|check (back|again)|\d\d?(\.\d+)?%)(\W|$)`)
	saysNotYet       = pattern(`\bstill (running|processing|pending|working|generating|queued|being|in )|not.yet.(ready|finished|done|complete|available)|(not|n.t).(been )?(ready|finished|done|complete)|in.progress`)
	saysJobFailed    = pattern(`\b(job|task|run|generation|build)( has)? failed`)
	saysCancelled    = pattern(`\b(cancell?ed|aborted)\b`)
	saysFailed       = pattern(`\b(failed|failure|crashed|unsuccessful\w*|rejected|with errors?|(exit|return) (code|status):? -?[1-9]\d*)\b`)
	saysError        = pattern(`\b(error|exception)\b`)
	saysFinished     = pattern(`(^\W*|\b(is|has|was|been|job|task|run|generation|successfully)\W+)(completed?|finished|succeeded|done)\b`)
	saysSuccess      = pattern(`^\W*success\b.*(https?://|\bsaved\b)`)
	hedges           = pattern(`\b(not|no|never|when|once|until|will|if|after|partial\w*|but|steps?|stage)\b|n't|\d ?(of|/) ?\d|\bat:|\b(exit|code):? -?[1-9]|[1-9]\d* errors?`)
	saysTimedOut     = pattern(`timed.?out|time.?out|deadline`)
	saysSubmitted    = pattern(`\b(submitted|queued|enqueued|started|triggered|accepted|scheduled|initiated|launched|dispatched|background|asynchronous\w*|in progress|pending|processing|poll|check (back|the status|status|on))\b`)
)

var oneWord = pattern(`^\s*"?([a-z_]{2,30})"?\s*$`)

// loneWord reads a text that is nothing but a status word.
func loneWord(text string) reading {
	m := oneWord().FindStringSubmatch(text)
	if m == nil || callWord(m[1]) || interpret(m[1]) == unknown {
		return reading{}
	}
	return reading{meaning: interpret(m[1]), word: m[1], prose: true}
}

// readProse reads the opening line of a reply that has no status field. Later
// lines may be the job's own output, where any word can appear.
func readProse(text string, s *subject) reading {
	opening, _, _ := strings.Cut(strings.TrimSpace(head(text, 400)), "\n")
	line, named := opening, false
	if s != nil && s.id != "" {
		parts := strings.Fields(line)
		for i, part := range parts {
			if strings.Trim(part, "\"'`*#().,:;") == s.id {
				parts[i], named = "job", true
			}
		}
		line = strings.Join(parts, " ")
	}
	line = quoted().ReplaceAllString(line, " ")

	say := func(m meaning, word string) reading {
		return reading{meaning: m, word: strings.ToLower(strings.Trim(word, " .,:;!)")), prose: true}
	}
	trouble := saysFailed().FindString(line)
	switch {
	case saysLookupFailed().MatchString(line), missingJob().MatchString(line) && trouble == "":
		return say(refused, "")
	case trouble != "" && strings.Contains(strings.ToLower(line), "retrying"):
		return say(unfinished, "retrying")
	case saysJobFailed().MatchString(line), trouble != "" && named && !passingFault().MatchString(line):
		return say(failed, trouble)
	case trouble != "":
		return say(errored, trouble)
	case saysCancelled().MatchString(line) && !hedges().MatchString(line):
		return say(cancelled, saysCancelled().FindString(line))
	case saysFinished().MatchString(line) && !hedges().MatchString(line) && !saysError().MatchString(line) && !saysUnfinished().MatchString(line):
		return say(succeeded, saysFinished().FindStringSubmatch(line)[3])
	case saysNotYet().MatchString(line):
		return say(unfinished, "unfinished")
	case saysUnfinished().MatchString(line) && !saysFinished().MatchString(line) && !saysError().MatchString(line):
		return say(unfinished, saysUnfinished().FindString(line))
	case saysTimedOut().MatchString(line):
		return say(expired, "timed out")
	case saysError().MatchString(line):
		return say(errored, "error")
	case saysSuccess().MatchString(opening) && !hedges().MatchString(line) && !saysSubmitted().MatchString(line):
		return say(succeeded, "success")
	}
	return reading{}
}
