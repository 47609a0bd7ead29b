package status

import (
	"slices"
	"strings"

	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/words"
)

// History is what earlier replies have shown of a job.
type History struct {
	Proven   bool // the place of the status has shown the job unfinished, so it speaks of the job
	Envelope bool // the create reply said "success" of a job that had only been submitted
	Ran      bool // the job was seen at work, so "ready" no longer means ready to start
}

// Verify checks a status against the rest of its reply. Several statuses must
// agree, and a success must have no sign of failure beside it.
func Verify(got Reading, r *reply.Reply, job reply.Job, h History) Reading {
	objects := r.Objects(job)
	fields, s := Fields(objects, job), readSigns(objects, job)
	if r.JSON == nil {
		got = verifyText(got, r, job, len(fields) > 0, &s)
	}
	got = agree(got, fields, &s)
	if !h.Proven && (got.Meaning == Succeeded || got.Meaning == Ready) {
		got.Meaning = unproven(got, objects, fields, h, s)
	}
	if got.Meaning == Ready && h.Ran && !reply.IsCallWord(got.Word) {
		got.Meaning = Succeeded
	}
	if got.Meaning == Succeeded && namesAStage(got.Word, job) {
		got.Meaning = Unknown
	}
	if got.Meaning == Failed && !r.Names(job.ID) && (h.Envelope && !h.Proven && CauseOf(r).Passes() || aboutTheLook().MatchString(r.Message())) {
		got = Reading{Meaning: LookFailed}
	}
	got.Meaning = s.weigh(got)
	return got
}

// namesAStage reports whether a status such as BUILD_COMPLETE is about something else than what the tool reads.
func namesAStage(word string, job reply.Job) bool {
	return slices.ContainsFunc(words.Split(word), func(w string) bool {
		return words.Jobs.Has(w) && !(subjects + " operation execution ").Has(w) && !job.IsCalled(w)
	})
}

// verifyText checks a status against the first lines of a text.
func verifyText(got Reading, r *reply.Reply, job reply.Job, hasFields bool, s *signs) Reading {
	paragraph, _, _ := strings.Cut(reply.Clip(r.Text), "\n\n")
	first, rest, _ := strings.Cut(paragraph, "\n")
	opening := Of(Sentence(first, job))
	switch {
	case got.Meaning == None && !hasFields && saysLookFailed(first):
		got.Meaning = LookFailed
	case hasFields && opening == Working && got.Meaning != Working && got.Meaning != None && !strings.Contains(first, got.Word):
		got.Meaning = Unknown // The label may be a line that the job printed.
	case hasFields:
		s.flawed = s.flawed || opening.IsBad()
	default:
		second, _, _ := strings.Cut(rest, "\n")
		s.flawed = s.flawed || !words.Printed.HasAny(words.Split(second)) && !words.Results.HasAny(words.Split(second)) && tellsOfTrouble(second)
	}
	return got
}

// agree compares a status with the other statuses of its reply.
func agree(got Reading, fields []Field, s *signs) Reading {
	place := slices.IndexFunc(fields, func(f Field) bool { return f.Word == got.Word })
	weak := place >= 0 && fields[place].Rank == Weak
	var outcome Reading
	for _, f := range fields {
		inOutput := f.Object.Payload && (place < 0 || f.Object.Path != fields[place].Object.Path)
		switch {
		case f.Word == got.Word:
		case inOutput:
			s.noteOutputStatus(f)
		case f.Rank == Outcome && f.Meaning > outcome.Meaning:
			outcome = f.Reading
		case got.Meaning == None:
			s.complains = s.complains || f.Meaning == Error
		case disagree(got, f, weak):
			got.Meaning = Unknown
		default:
			s.flawed = s.flawed || f.Meaning.IsBad()
		}
	}
	switch {
	case outcome.Meaning == None, got.Meaning == None, got.Meaning > Ended:
		return got
	case outcome.Meaning == Unknown, outcome.Meaning == Working && got.Meaning == Ended:
		outcome.Meaning = Ended
	}
	return outcome
}

// noteOutputStatus counts a status within the job's output only if it is a result's own report of failure.
func (s *signs) noteOutputStatus(f Field) {
	if (f.Meaning == Failed || f.Meaning == Error) && words.States.Has(words.Fold(f.Key)) {
		s.failed = s.failed || f.Object.Key == "result"
		s.flawed = s.flawed || words.Results.Has(f.Object.Key)
	}
}

// disagree reports whether another status makes the job's own unsure. Two weak statuses count alike.
func disagree(got Reading, other Field, weak bool) bool {
	open := other.Meaning == Working || other.Meaning == Unknown && other.Rank == State
	switch {
	case other.Rank == Weak && !weak: // A phase may be left over, or may be the next one.
		return open && stageWords.Has(words.Fold(got.Word))
	case got.Meaning == Working:
		return other.Meaning.IsBad()
	case got.Meaning.IsBad():
		return other.Meaning == Working
	}
	return open || got.Meaning == Succeeded && (other.Meaning == Ended || other.Meaning == TimedOut)
}

// unproven judges a success in a place that has not yet been seen to speak of the job.
func unproven(got Reading, objects []reply.Object, fields []Field, h History, s signs) Meaning {
	place := slices.IndexFunc(fields, func(f Field) bool { return f.Word == got.Word })
	if place < 0 {
		return got.Meaning
	}
	f := fields[place]
	ofCall := f.Object.Depth == 0 && reply.IsCallWord(got.Word)
	data, hasData := objects[0].Members["data"]
	empty := hasData && data == nil && !objects[0].HasID
	switch {
	case s.partial && ofCall:
		return Working
	case f.Rank == Weak && words.States.Has(words.Last(words.Split(f.Key))): // It is a part's, as upload_status is.
		return Unknown
	case s.partial && (f.Rank == Weak || f.Object.Payload && objects[0].HasID):
		return Unknown
	case ofCall && (h.Envelope || empty) && !s.output:
		return None
	}
	return got.Meaning
}

// weigh decides between a status and the signs around it.
func (s signs) weigh(got Reading) Meaning {
	m, over := got.Meaning, s.over || s.finished
	switch {
	case m.IsBad(), m == LookFailed:
		return m
	case m == TimedOut && s.running:
		return Working
	case m == TimedOut && s.over:
		return Failed
	case m == Working && s.over && !s.running:
		return Ended
	case m == Working, m == TimedOut:
		return m
	case s.cancelled && !s.running && (m != Unknown || over):
		return Cancelled
	case s.failed && !s.running && (m != Unknown || over), s.complains && (over || m == Succeeded || m == Ended), s.timedOut && m == Succeeded:
		return Failed
	case s.complains && m != Unknown:
		return Error
	case s.running, s.timedOut && m == None:
		return Working
	}
	return s.weighEnding(got)
}

// weighEnding decides for a job that nothing calls running or failed.
func (s signs) weighEnding(got Reading) Meaning {
	m, word, over := got.Meaning, words.Fold(got.Word), s.over || s.finished
	switch {
	case s.flawed && (over || m == Succeeded || m == Ready || m == Ended):
		return Ended
	case s.workLeft && (m == Succeeded || m == None && s.finished):
		return Unknown
	case m == Succeeded, m == None && s.finished,
		m == Ready && (s.output || s.finished),
		m == Ended && s.cleanExit && words.Set(" exited ended terminated ").Has(word):
		return Succeeded
	case m == Ended && word == "stopped" && !s.cleanExit:
		return Cancelled
	case over:
		return Ended
	}
	return m
}
