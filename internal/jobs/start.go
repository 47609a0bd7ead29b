package jobs

import (
	"context"
	"encoding/json"
	"slices"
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

	if p.driver != nil && p.driver.creates(p.create.Name) {
		i := slices.IndexFunc(p.server.known, func(d *driver) bool { return d.creates(p.create.Name) && d.covers(p.create.Name, given) })
		if i < 0 {
			return nil, Look{}, nil
		}
		p = &Plan{server: p.server, create: p.create, driver: p.server.known[i]}
		if given == nil {
			given = map[string]any{}
		}
		if reason := p.driver.givesUp(ctx, r, vars{args: given}); reason != "" && !r.isError {
			return nil, Look{}, unfollowable(r, "%s", reason)
		}
	}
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
