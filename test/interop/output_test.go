//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// The exit codes are spelt out here, not imported, because scripts depend on the numbers.
const (
	exitOK        = 0
	exitFailed    = 1
	exitAsks      = 3
	exitNotFound  = 6
	exitCancelled = 7
)

// output is what one run printed on standard output.
type output struct {
	t    *testing.T
	text string
}

// A record is one line of output.
type record map[string]any

// fields maps dotted paths in a record to the values expected there.
type fields map[string]any

// containing is an expected value that matches part of a string, or of any other value's JSON.
type containing string

func (o output) records() []record {
	o.t.Helper()
	var records []record
	for line := range strings.Lines(o.text) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			o.t.Fatalf("output line %q: %v", line, err)
		}
		records = append(records, r)
	}
	return records
}

// has requires a single record with all the given fields, and returns its id.
func (o output) has(wants ...fields) (id string) {
	o.t.Helper()
	records := o.records()
	if len(records) != 1 {
		o.t.Fatalf("got %d records, want 1", len(records))
	}
	for _, want := range wants {
		for path, value := range want {
			if got := records[0].at(path); !matches(got, value) {
				o.t.Fatalf("%s is %v, want %T %v", path, got, value, value)
			}
		}
	}
	id, _ = records[0]["id"].(string)
	return id
}

// index maps one field of every record to another.
func (o output) index(key, value string) map[string]string {
	o.t.Helper()
	index := map[string]string{}
	for _, r := range o.records() {
		index[fmt.Sprint(r.at(key))] = fmt.Sprint(r.at(value))
	}
	return index
}

func (r record) at(path string) any {
	var value any = map[string]any(r)
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

func matches(got, want any) bool {
	part, ok := want.(containing)
	if !ok {
		return got == want
	}
	text, isText := got.(string)
	if !isText {
		encoded, _ := json.Marshal(got) // it was decoded from JSON
		text = string(encoded)
	}
	return strings.Contains(text, string(part))
}
