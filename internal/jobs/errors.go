package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// Unfollowable means that there is no safe way to go on. Asking again will not help.
type Unfollowable struct {
	Reason string          // says what to put in a profile
	Reply  json.RawMessage // the reply that could not be read, if any
}

func (e *Unfollowable) Error() string { return e.Reason }

func unfollowable(r *reply, format string, args ...any) *Unfollowable {
	err := &Unfollowable{Reason: fmt.Sprintf(format, args...)}
	if r != nil {
		err.Reply = r.raw
	}
	return err
}

// Refused means that a request about a job failed, which says nothing of the job.
type Refused struct {
	Message        string
	NotFound, Auth bool
	RetryAfter     time.Duration
	Reply          json.RawMessage
}

func (e *Refused) Error() string { return e.Message }

var (
	passingFault = pattern(`throttl|rate.?limit|too many requests|temporar|unavailable|network|connection|econn|socket|fetch failed|upstream|gateway|timed.?out|timeout|try (again|later)|not.?(yet|ready)|\b(429|50[0234])\b`)
	missingJob   = pattern(`(^|[^a-z])(job|task|run|id|request|operation|execution|resource)s?([^a-z].{0,80})?(not.?found|does ?n.t exist|expired)|(no such|unknown|invalid|no) (job|task|run|id)\b`)
	missing      = pattern(`not.?found|does ?n.t exist|no such|\b404\b`)
	denied       = pattern(`unauthori[sz]ed|unauthenticated|forbidden|(permission|access).?denied|authentication|(invalid|missing|expired).(api.?key|token|credentials)|\b40[13]\b`)
)

// refusal describes a reply that reports a failed request.
func refusal(r *reply) *Refused {
	said := r.complaint()
	err := &Refused{Message: cmp.Or(r.message(), clip(r.text), "the tool's reply has no status"), Reply: r.raw}
	if !r.passing() {
		err.Auth = denied().MatchString(said)
		err.NotFound = !err.Auth && (missing().MatchString(said) || missingJob().MatchString(said))
	}
	err.RetryAfter = seconds(r.errorField("retryafterseconds", "retryafter"))
	return err
}

// passing reports whether an error reply tells of a fault that may clear by itself.
func (r *reply) passing() bool {
	if retryable, ok := r.errorField("retryable").(bool); ok {
		return retryable
	}
	return passingFault().MatchString(r.complaint())
}

// complaint is an error reply's code and message, without the ids and advice around them.
func (r *reply) complaint() string {
	message := r.message()
	if message == "" {
		return clip(r.text)
	}
	return scalar(r.errorField("code")) + " " + scalar(r.errorField("status", "statuscode")) + " " + message
}

// errorField returns a member of the reply's error object, or else of the reply.
func (r *reply) errorField(names ...string) any {
	root, _ := r.json.(map[string]any)
	inner, _ := member(root, "error").(map[string]any)
	if v := member(inner, names...); v != nil {
		return v
	}
	return member(root, names...)
}
