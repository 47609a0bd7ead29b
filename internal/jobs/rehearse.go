package jobs

import (
	"cmp"
	"context"
	"fmt"
)

// standIn is the id of a job that does not exist, for trying out expressions.
const standIn = "\x00id"

// tryArguments evaluates a step's arguments for a job that does not exist, null
// members included. It returns nil if that takes a real reply.
func (s *step) tryArguments() any {
	out, _ := s.Arguments.value(context.Background(), nil, vars{id: standIn})
	return out
}

// rehearse finds, before anything is submitted, the steps that could never be sent.
func (d *driver) rehearse() error {
	for _, f := range d.steps() {
		out, t := f.value.tryArguments(), d.tools.find(f.value.Tool)
		args, ok := out.(map[string]any)
		if out == nil || f.value == d.Before {
			continue
		}
		if !ok {
			return fmt.Errorf("%s.arguments: must give an object", f.path)
		}
		for _, p := range t.params {
			_, given := args[p.name]
			if p.required && !given && !p.filledIn() {
				return fmt.Errorf("%s.arguments: %s requires %q", f.path, t.Name, p.name)
			}
		}
	}
	return nil
}

// poll returns the step that first asks about a new job.
func (d *driver) poll() *step {
	s := cmp.Or(d.Status, d.Wait)
	for s.Else != nil {
		s = s.Else
	}
	return s
}

// idParam returns the poll tool and its argument that takes the id.
func (d *driver) idParam() (*tool, param) {
	t := d.tools.find(d.poll().Tool)
	args, _ := d.poll().tryArguments().(map[string]any)
	for _, name := range keys(args) {
		if scalar(args[name]) == standIn {
			p, _ := t.param(name)
			p.name, p.words = name, words(name)
			return t, p
		}
	}
	return t, param{name: "id", words: []string{"id"}}
}
