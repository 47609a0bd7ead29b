package jobs

import "slices"

// This file tells a plain result from work that has only begun.

// likelyJob tells a job from a record that a tool made or read, when nobody said which it is.
func (p *Plan) likelyJob(d *driver, r *reply, got reading) bool {
	poll, param := d.idParam()
	switch {
	case mentions(r.text, poll), poll.role() >= roleWait:
		return true
	case got.meaning == unfinished:
		return poll.aboutJobs() || d.Cancel != nil || jobNouns.hasAny(param.words) || !wordSet(" new created accepted ").has(fold(got.word))
	case p.create.startsWork():
		return true
	case got.word != "" && got.meaning <= unknown && !callWord(got.word):
		return false // a to-do item is "open"
	}
	return (poller{tool: poll, id: param}).plain() || saysSubmitted().MatchString(r.opening())
}

// submits reports whether the tool's name says that it hands work in. "Create" is as often said of a record.
func (t *tool) submits() bool {
	return !slices.Contains(t.words, "create") && submitVerbs.hasAny(t.words)
}

// startsWork reports whether the tool's name speaks of work, which it may also finish.
func (t *tool) startsWork() bool {
	return t.submits() || wordSet(" run execute generate ").hasAny(t.words) && !slices.Contains(t.words, "create")
}

// explain decides what a reply without a usable id is: nil means a final result.
func (p *Plan) explain(args map[string]any, r *reply, strict bool, cause error) error {
	if previewed(args, r) {
		return nil
	}
	if cause != nil {
		return cause
	}
	named := p.driver != nil && p.driver.creates(p.create.Name)
	if named {
		return unfollowable(r, `%s should have started a job, but the profile's "id" finds none in its reply`, p.create.Name)
	}
	expected := strict
	got := new(Profile).readState(r, nil, ofEither)
	submitted := saysSubmitted().MatchString(r.opening())
	pollable := slices.ContainsFunc(p.pollers, poller.plain)

	var open bool // there may be work that nobody would wait for
	switch {
	case got.meaning >= errored && expected:
		return unfollowable(r, "%s gave no job id, and its reply tells of a failure: %s", p.create.Name, clip(r.message()+" "+got.word))
	case got.meaning == unfinished:
		open = expected || hasHandle(r, true) || pollable && (!got.prose || p.create.startsWork()) ||
			p.driver != nil && wordSet(" queued inqueue inprogress processing running ").has(fold(got.word))
	case got.meaning == succeeded && !callWord(got.word) && !hasHandle(r, true), r.media:
		open = false
	case !expected:
		open = hasHandle(r, true) && (submitted || p.create.submits()) || submitted && pollable && p.create.startsWork() && len(r.text) < 400
	case got.meaning == succeeded && r.json == nil:
		open = submitted
	default:
		terse := r.json == nil && len(r.text) < 400 || len(findArtifacts(r)) == 0 && len(r.text) < 100 && len(r.raw) < 400
		refers := slices.ContainsFunc(p.pollers, func(p poller) bool { return mentions(r.text, p.tool) })
		open = got.meaning > succeeded || hasHandle(r, false) || len(r.text) < 1000 && (submitted || refers) ||
			terse && submitVerbs.hasAny(p.create.words)
	}
	if !open {
		return nil
	}
	return unfollowable(r, `%s may have started a job, but its reply has no id that a poll tool takes; say where it is under "id" in a profile`, p.create.Name)
}

// hasHandle reports whether the reply holds something like an id; with ofJob, one named for a job.
func hasHandle(r *reply, ofJob bool) bool {
	for _, l := range r.levels(nil) {
		for key, v := range l.object {
			ws := words(key)
			if scalar(v) == "" || fold(key) == "requestid" && ofJob {
				continue
			}
			handle := (idWords + " token handle ticket arn ref reference ").has(last(ws))
			if handle && (!ofJob || jobNouns.hasAny(ws) || jobNouns.has(l.key)) || statusWords.hasAny(ws) && last(ws) == "url" {
				return true
			}
		}
	}
	return !ofJob && r.json == nil && len(r.text) < 1000 && len(idLikeWords(r.text)) > 0
}

// previewed reports whether the call was a dry run.
func previewed(args map[string]any, r *reply) bool {
	return member(args, "dryrun") == true ||
		slices.ContainsFunc(r.levels(nil), func(l level) bool { return member(l.object, "wouldsubmit") == false })
}
