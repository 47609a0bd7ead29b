package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"mcptask/client"
	"mcptask/internal/answer"
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
)

// maxExplained bounds the endings that are explained on standard error. The
// records say the same of the rest.
const maxExplained = 20

// explain says why work did not end well, and what to run next.
func (r *report) explain(record *lifecycle.Record) {
	if record.Exit == 0 || r.explained.Add(1) > maxExplained {
		return
	}
	if !record.Left {
		subject := subjectOf(record)
		if !record.Exists && !r.batch {
			subject = ""
		}
		r.complain(subject, record.Error)
	}
	if record.Exists && !record.Status.Ended() {
		r.advise(record)
	}
	if record.Error.Kind == client.Unauthorised {
		r.suggestLogin(record.Server)
	}
}

// advise names the next step for work that has not ended.
func (r *report) advise(record *lifecycle.Record) {
	unanswered := record.Kind == client.KindCall && record.Status == client.Unknown && record.Result == nil
	switch kind := record.Error.Kind; {
	case unanswered && record.Intent != nil && record.Intent.Idempotent:
		r.say("the same command is safe to run again, since the tool takes an idempotency key")
	case (unanswered || kind == client.NotFound) && record.Intent != nil:
		r.say("it may have run, so check on the server; to submit it anew, first: " + commandOn(record.Server, "forget", "--key", record.Key))
	case unanswered:
		r.say("it may have run, so check on the server before you call again")
	case record.ID == "" || kind == client.NotFound || kind == client.OutcomeUnknown:
	case len(record.InputRequests) > 0 && (kind == lifecycle.InputRequired || kind == client.Usage):
		for _, key := range slices.Sorted(maps.Keys(record.InputRequests)) {
			r.say("it asks: " + answer.Describe(record.InputRequests[key]))
		}
		r.say("to answer: " + lifecycle.Command("update", record.ID, cmp.Or(answer.Flags(record.InputRequests), "--decline"), "--wait"))
	case kind == client.Usage:
	case r.goal.First == lifecycle.Cancel && kind != lifecycle.Timeout:
		r.say("to try again: " + lifecycle.Command("cancel", record.ID))
	default:
		r.say("to go on: " + lifecycle.Command("wait", record.ID))
	}
}

func (c *command) suggestLogin(server *journal.Server) {
	c.say("it needs a valid MCPTASK_TOKEN or -H, along with -s; or log in: " + commandOn(server, "auth", "login"))
}

// commandOn returns a command line that names the server, quoted for a POSIX shell.
func commandOn(server *journal.Server, words ...string) string {
	words = append(words, "-s", server.Display)
	if server.ConfigFile != "" {
		words = append(words, "--config", server.ConfigFile)
	}
	return "mcptask " + shellquote.Join(words...)
}

func (r *report) conclude() {
	if more := r.explained.Load() - maxExplained; more > 0 {
		r.say(fmt.Sprintf("and %d more; unfinished records can be piped to: mcptask wait -", more))
	}
}

func subjectOf(record *lifecycle.Record) string {
	var parts []string
	if record.Line > 0 {
		parts = append(parts, fmt.Sprint("line ", record.Line))
	}
	return strings.Join(append(parts, cmp.Or(record.ID, record.Tool, "the call")), ": ")
}
