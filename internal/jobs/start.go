package jobs

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// Start reads the create call's reply. It returns no job and no error if that is
// a final result, and [*Unfollowable] if it may be work that cannot be followed.
// With strict, the user has said that the call makes a job.
//
// The Look is the state that the reply shows. An ending without a Result needs a [Job.Look].
func (p *Plan) Start(args, reply json.RawMessage, strict bool) (*Job, Look, error) {
	ctx := context.Background() // expressions have their own time limit
	given, _ := parseJSON(args).(map[string]any)
	r := readReply(reply)

	d, id, err := p.identify(ctx, given, r)
	if r.isError && (err != nil || id == "") {
		return nil, Look{}, nil
	}
	if id == "" {
		return nil, Look{}, p.explain(given, r, strict, err)
	}

	j := &Job{id: id, driver: d}
	if !d.Keep.given() {
		j.remember(d.repeated(given, r))
	} else if err := j.keep(ctx, r, given); err != nil {
		return nil, Look{}, unfollowable(r, "job %s was made, but the profile's \"keep\" fails: %v", id, err)
	}
	// A create reply need not have the shape that "state" expects.
	got, _ := j.read(ctx, r, d.tools.find(d.poll().Tool))
	if r.isError && (got.meaning != unfinished || got.prose && !saysNotYet().MatchString(r.opening())) {
		return nil, Look{}, nil
	}
	if p.driver == nil && (previewed(given, r) && got.meaning != unfinished || !strict && !p.likelyJob(d, r, got)) {
		return nil, Look{}, nil
	}

	look := Look{Word: got.word, PollAfter: j.pollAfter(ctx, r)}
	switch got.meaning {
	case failed, cancelled:
		return j, j.ending(ctx, r, got), nil
	case unfinished:
		j.learn(got)
	case succeeded, ready, silent:
		// Success here is often the call's and not the job's, so a look must confirm it.
		if d.State.given() && got.meaning == succeeded {
			look.Status = Completed
		} else if !d.State.given() && got.word != "" && (got.meaning == silent || callWord(got.word)) {
			j.voice = ofCall
		}
	}
	return j, look, nil
}

// identify finds the job's id and the profile to follow it by. The id is "" if there is none.
func (p *Plan) identify(ctx context.Context, args map[string]any, r *reply) (*driver, string, error) {
	d := p.driver
	switch {
	case d == nil:
		chosen, id, err := choosePoller(p.pollers, p.create, args, r)
		if id == "" {
			return nil, "", err
		}
		return p.server.infer(chosen), id, nil
	case d.ID.given():
		v, err := d.ID.value(ctx, r.input(), vars{args: args})
		if err != nil && !d.builtin {
			return nil, "", unfollowable(r, `the profile's "id" fails on the reply: %v`, err)
		}
		return d, scalar(v), nil
	}
	poll, param := d.idParam()
	id, _ := findID(r, poll, param)
	return d, id, nil
}

// likelyJob tells a job from a record that a tool made or read, when nobody said which it is.
func (p *Plan) likelyJob(d *driver, r *reply, got reading) bool {
	poll, param := d.idParam()
	switch {
	case mentions(r.text, poll), poll.role() >= roleWait:
		return true
	case got.meaning == unfinished:
		return poll.aboutJobs() || jobNouns.hasAny(param.words) || !wordSet(" new created accepted ").has(fold(got.word))
	case !slices.Contains(p.create.words, "create") && (submitVerbs + " run execute generate ").hasAny(p.create.words):
		return true
	case got.word != "" && got.meaning <= unknown && !callWord(got.word):
		return false // a to-do item is "open"
	}
	return (poller{tool: poll, id: param}).plain() || saysSubmitted().MatchString(r.opening())
}

// explain decides what a reply without a usable id is: nil means a final result.
func (p *Plan) explain(args map[string]any, r *reply, strict bool, cause error) error {
	if previewed(args, r) {
		return nil
	}
	if cause != nil && (strict || p.driver != nil) {
		return cause
	}
	named := p.driver != nil && p.driver.creates(p.create.Name)
	expected := strict || named
	got := new(Profile).readState(r, nil, ofEither)
	opening := r.opening()

	var open bool
	switch {
	case got.meaning >= errored && expected:
		return unfollowable(r, "%s gave no job id, and its reply tells of a failure: %s", p.create.Name, clip(r.message()+" "+got.word))
	case got.meaning == unfinished:
		open = expected || hasHandle(r, true) || p.driver == nil && p.pollers[0].plain() && r.json != nil ||
			p.driver != nil && wordSet(" queued inqueue inprogress processing running ").has(fold(got.word))
	case got.meaning == succeeded && !callWord(got.word) && !hasHandle(r, true), r.media:
		open = false
	case !expected:
		open = cause != nil || hasHandle(r, true) && saysSubmitted().MatchString(opening)
	case got.meaning == succeeded && r.json == nil:
		open = saysSubmitted().MatchString(opening)
	default:
		terse := r.json == nil && len(r.text) < 400 || len(findArtifacts(r)) == 0 && len(r.text) < 100 && len(r.raw) < 400
		open = got.meaning > succeeded || hasHandle(r, false) || len(r.text) < 1000 && saysSubmitted().MatchString(opening) ||
			terse && (named || submitVerbs.hasAny(p.create.words))
	}
	switch {
	case !open:
		return nil
	case cause != nil:
		return cause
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

// mentions reports whether text names the tool, in a way that plain words could not.
func mentions(text string, t *tool) bool {
	if len(t.words) < 2 {
		return false
	}
	return slices.Contains(strings.FieldsFunc(head(text, textLimit), func(r rune) bool {
		return fold(string(r)) == "" && (!strings.ContainsRune("_-.", r) || r != '_' && !strings.ContainsRune(t.Name, r))
	}), t.Name)
}
