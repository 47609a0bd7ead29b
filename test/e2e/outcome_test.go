//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInput       = 3
	exitAuth        = 4
	exitUnreachable = 5
	exitNotFound    = 6
	exitCancelled   = 7
	exitUnknown     = 8
	exitOutput      = 9
	exitTimeout     = 124
	exitSIGINT      = 130
	exitSIGTERM     = 143
	killed          = -1
)

// endings has what the record must say for each exit code.
var endings = map[int]string{
	0:               `{"ok":true, "status":"completed", "error":null, "resume":null}`,
	exitFailed:      `{"ok":false, "error":{"kind":"failed"}}`,
	exitInput:       `{"ok":false, "error":{"kind":"input_required"}, "status":"input_required"}`,
	exitAuth:        `{"ok":false, "error":{"kind":"auth"}}`,
	exitUnreachable: `{"ok":false, "error":{"kind":"unreachable"}}`,
	exitNotFound:    `{"ok":false, "error":{"kind":"not_found"}}`,
	exitCancelled:   `{"ok":false, "error":{"kind":"cancelled"}, "status":"cancelled"}`,
	exitUnknown:     `{"ok":false, "error":{"kind":"outcome_unknown"}}`,
	exitTimeout:     `{"ok":false, "error":{"kind":"timeout"}}`,
	exitSIGINT:      `{"ok":false, "error":{"kind":"interrupted"}}`,
	exitSIGTERM:     `{"ok":false, "error":{"kind":"interrupted"}}`,
}

// outcome is a finished run. Its checks stop the test, showing the whole run.
type outcome struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (o *outcome) fatalf(format string, args ...any) {
	o.t.Helper()
	o.t.Fatalf("%s\n$ mcptask %.500s\nexit %d\nstdout: %.2000s\nstderr: %.2000s",
		fmt.Sprintf(format, args...), strings.Join(o.args, " "), o.code, o.stdout, o.stderr)
}

// exits checks that the exit code is one of those given.
func (o *outcome) exits(codes ...int) *outcome {
	o.t.Helper()
	if !slices.Contains(codes, o.code) {
		o.fatalf("want exit %v", codes)
	}
	return o
}

// ends checks the exit code, and that the one record printed tells the same story.
func (o *outcome) ends(code int) record {
	o.t.Helper()
	return o.exits(code).record().has(endings[code])
}

// refuses checks for a usage error that names its cause and prints no result.
func (o *outcome) refuses(cause ...string) {
	o.t.Helper()
	o.exits(exitUsage).says(cause...)
	if o.stderr == "" {
		o.fatalf("want a message")
	}
	for _, r := range o.records() {
		r.has(`{"ok":false, "error":{"kind":"usage"}}`)
	}
}

func (o *outcome) prints(want string) *outcome {
	o.t.Helper()
	if o.stdout != want {
		o.fatalf("want standard output %q", want)
	}
	return o
}

// says checks that standard error has each of the words.
func (o *outcome) says(words ...string) *outcome {
	o.t.Helper()
	for _, word := range words {
		if !strings.Contains(o.stderr, word) {
			o.fatalf("want %q on standard error", word)
		}
	}
	return o
}

// hides checks that a text is in neither output.
func (o *outcome) hides(text string) *outcome {
	o.t.Helper()
	if strings.Contains(o.stdout+o.stderr, text) {
		o.fatalf("want %q in no output", text)
	}
	return o
}

func (o *outcome) records() []record {
	o.t.Helper()
	var records []record
	for line := range strings.Lines(o.stdout) {
		if !json.Valid([]byte(line)) || line[0] != '{' {
			o.fatalf("want one JSON object to a line")
		}
		records = append(records, record{o, mcptest.Parse(line)})
	}
	return records
}

// count checks the number of records, and returns them.
func (o *outcome) count(n int) []record {
	o.t.Helper()
	records := o.records()
	if len(records) != n {
		o.fatalf("got %d records, want %d", len(records), n)
	}
	return records
}

func (o *outcome) record() record {
	o.t.Helper()
	return o.count(1)[0]
}

// find returns the first record that matches a pattern.
func (o *outcome) find(pattern string, args ...any) record {
	o.t.Helper()
	pattern = fmt.Sprintf(pattern, args...)
	for _, r := range o.records() {
		if matches(r.fields, mcptest.Parse(pattern)) {
			return r
		}
	}
	o.fatalf("want a record with %s", pattern)
	return record{}
}

// record is one line of output.
type record struct {
	from   *outcome
	fields object
}

// has checks the record against a pattern, as [matches] does.
func (r record) has(pattern string, args ...any) record {
	r.from.t.Helper()
	if pattern = fmt.Sprintf(pattern, args...); !matches(r.fields, mcptest.Parse(pattern)) {
		r.from.fatalf("want %s in the record", pattern)
	}
	return r
}

// mentions checks that a text is somewhere under a path, or anywhere with none.
func (r record) mentions(text string, path ...string) record {
	r.from.t.Helper()
	if !strings.Contains(mcptest.Encode(mcptest.Dig(r.fields, path...)), text) {
		r.from.fatalf("want %q in the record, under %v", text, path)
	}
	return r
}

func (r record) id() string {
	r.from.t.Helper()
	id, _ := r.fields["id"].(string)
	if id == "" {
		r.from.fatalf("want an id in the record")
	}
	return id
}

func (r record) line() string { return mcptest.Encode(r.fields) + "\n" }

// matches reports whether a value fits a pattern. An object may have more fields than
// its pattern, null stands for a field that is absent, and "*" for any that is present.
func matches(got, pattern any) bool {
	switch pattern := pattern.(type) {
	case object:
		fields, ok := got.(object)
		for name, want := range pattern {
			ok = ok && matches(fields[name], want)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, pattern, matches)
	}
	return got == pattern || pattern == "*" && got != nil
}
