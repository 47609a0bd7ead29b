package jobs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Profile says which tools drive a server's jobs and how to read their replies.
// It marshals to the JSON that [Parse] reads, which docs/jobs.md describes.
// It must not be changed once it is in use.
type Profile struct {
	Name string `json:"name,omitempty"`
	// Match recognises a built-in profile's server: tools, each with arguments
	// that it takes. A name that ends in "?" may be absent.
	Match map[string][]string `json:"match,omitempty"`

	Create         []string                   `json:"create,omitempty"`
	When           *expr                      `json:"when,omitempty"`
	Before         *step                      `json:"before,omitempty"`
	Defaults       map[string]json.RawMessage `json:"defaults,omitempty"`
	IdempotencyArg string                     `json:"idempotencyArg,omitempty"`
	ID             *expr                      `json:"id,omitempty"`
	Keep           *expr                      `json:"keep,omitempty"`

	Status  *step    `json:"status,omitempty"`
	Wait    *step    `json:"wait,omitempty"`
	Result  *step    `json:"result,omitempty"`
	Cancel  *step    `json:"cancel,omitempty"`
	Events  *step    `json:"events,omitempty"`
	Details *step    `json:"details,omitempty"`
	List    *listing `json:"list,omitempty"`

	State     *expr    `json:"state,omitempty"`
	Working   []string `json:"working,omitempty"`
	Done      []string `json:"done,omitempty"`
	Failed    []string `json:"failed,omitempty"`
	Cancelled []string `json:"cancelled,omitempty"`
	Message   *expr    `json:"message,omitempty"`
	PollAfter *expr    `json:"pollAfter,omitempty"`
	Artifacts *expr    `json:"artifacts,omitempty"`
	GiveUp    *expr    `json:"giveUp,omitempty"`

	Kinds []*Profile `json:"kinds,omitempty"`

	builtin bool
}

// A step is one tool call about a job. Else is taken where When does not hold.
type step struct {
	Tool      string `json:"tool"`
	Arguments *expr  `json:"arguments,omitempty"`
	When      *expr  `json:"when,omitempty"`
	Keep      *expr  `json:"keep,omitempty"`
	Else      *step  `json:"else,omitempty"`
}

type listing struct {
	Tool      string `json:"tool"`
	Arguments *expr  `json:"arguments,omitempty"`
	Items     *expr  `json:"items,omitempty"`
	Next      *expr  `json:"next,omitempty"`
}

// Parse reads a profile, which may have comments and trailing commas.
func Parse(data []byte) (*Profile, error) {
	data, err := hujson.Standardize(bytes.Clone(data))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	p, err := decodeProfile(data)
	if err != nil {
		return nil, err
	}
	for i, kind := range p.kinds() {
		err := kind.validate()
		if err != nil && p.Kinds != nil {
			err = fmt.Errorf("kinds[%d].%w", i, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func decodeProfile(data []byte) (*Profile, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	var p Profile
	err := dec.Decode(&p)
	if err == nil {
		return &p, nil
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	case wrong.Field == "":
		return nil, errors.New("a profile is a JSON object")
	}
	want := map[reflect.Kind]string{reflect.String: "a string", reflect.Slice: "a list of strings"}[wrong.Type.Kind()]
	if wrong.Type == reflect.TypeFor[*expr]() || wrong.Type == reflect.TypeFor[expr]() {
		want = "a jq expression in a string"
	}
	return nil, fmt.Errorf("%s: must be %s", wrong.Field, cmp.Or(want, "an object"))
}

// A field is a part of a profile with its path, for messages.
type field[T any] struct {
	path  string
	value T
}

// steps lists every step, alternatives included.
func (p *Profile) steps() []field[*step] {
	var all []field[*step]
	for _, f := range []field[*step]{
		{"before", p.Before}, {"status", p.Status}, {"wait", p.Wait}, {"result", p.Result},
		{"cancel", p.Cancel}, {"events", p.Events}, {"details", p.Details},
	} {
		for ; f.value != nil; f = (field[*step]{f.path + ".else", f.value.Else}) {
			all = append(all, f)
		}
	}
	return all
}

// toolNames lists every tool that the profile calls.
func (p *Profile) toolNames() []field[string] {
	var all []field[string]
	for _, f := range p.steps() {
		all = append(all, field[string]{f.path + ".tool", f.value.Tool})
	}
	if p.List != nil {
		all = append(all, field[string]{"list.tool", p.List.Tool})
	}
	return all
}

func (p *Profile) exprs() []field[*expr] {
	all := []field[*expr]{
		{"when", p.When}, {"giveUp", p.GiveUp}, {"id", p.ID}, {"keep", p.Keep}, {"state", p.State},
		{"message", p.Message}, {"pollAfter", p.PollAfter}, {"artifacts", p.Artifacts},
	}
	for _, f := range p.steps() {
		all = append(all, field[*expr]{f.path + ".arguments", f.value.Arguments}, field[*expr]{f.path + ".when", f.value.When}, field[*expr]{f.path + ".keep", f.value.Keep})
	}
	if l := p.List; l != nil {
		all = append(all, field[*expr]{"list.arguments", l.Arguments}, field[*expr]{"list.items", l.Items}, field[*expr]{"list.next", l.Next})
	}
	return all
}

func (p *Profile) wordLists() map[meaning][]string {
	return map[meaning][]string{unfinished: p.Working, succeeded: p.Done, failed: p.Failed, cancelled: p.Cancelled}
}

func (p *Profile) validate() error {
	if p.Status == nil && p.Wait == nil && p.GiveUp == nil {
		return errors.New(`status: missing; a profile needs "status" or "wait"`)
	}
	for _, f := range p.toolNames() {
		if f.value == "" {
			return fmt.Errorf("%s: missing", f.path)
		}
	}
	for _, f := range p.steps() {
		if !f.value.Arguments.given() {
			return fmt.Errorf(`%s.arguments: missing; give an expression such as "{job_id: $id}"`, f.path)
		}
	}
	for _, f := range p.exprs() {
		if !f.value.given() {
			continue
		}
		if _, err := f.value.compile(); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	for _, f := range p.steps() {
		if p.creates(f.value.Tool) && len(f.value.constants()) == 0 {
			return fmt.Errorf("%s.tool: %s is also in \"create\", so calling it could submit the work again", f.path, f.value.Tool)
		}
	}
	for _, word := range p.Done {
		if listed(slices.Concat(p.Working, p.Failed, p.Cancelled), word) {
			return fmt.Errorf("done: %q is in another list of words too", word)
		}
	}
	return nil
}

func listed(list []string, word string) bool {
	return slices.ContainsFunc(list, func(w string) bool { return strings.EqualFold(w, word) })
}

// creates reports whether the profile names the tool as one that makes jobs.
func (p *Profile) creates(tool string) bool {
	return slices.ContainsFunc(p.Create, func(name string) bool { return sameTool(name, tool) })
}

// calls reports whether the tool is one of those that the profile asks about jobs.
func (p *Profile) calls(tool string) bool {
	return slices.ContainsFunc(p.toolNames(), func(f field[string]) bool { return sameTool(f.value, tool) })
}
