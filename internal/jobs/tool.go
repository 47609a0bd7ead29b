package jobs

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Tool is an entry of the server's tool list.
type Tool struct {
	Name, Description        string
	InputSchema, Annotations json.RawMessage
}

// Caller calls one tool and returns its raw CallToolResult, also when that is
// isError. An error is a transport or JSON-RPC error. With slow, the tool may
// block on purpose.
type Caller func(ctx context.Context, tool string, args json.RawMessage, slow bool) (json.RawMessage, error)

// A tool is a [Tool] with its name split and its schema read.
type tool struct {
	Tool
	words  []string
	params []param // by name
	hints  hints
	role   func() role
}

type hints struct {
	ReadOnly    *bool `json:"readOnlyHint"`
	Destructive *bool `json:"destructiveHint"`
	Idempotent  *bool `json:"idempotentHint"`
	OpenWorld   *bool `json:"openWorldHint"`
}

func is(hint *bool, want bool) bool { return hint != nil && *hint == want }

// boilerplate reports whether h spells out the protocol's defaults, as some SDKs
// do for every tool whose author said nothing.
func (h hints) boilerplate() bool {
	return is(h.ReadOnly, false) && is(h.Destructive, true) && is(h.Idempotent, false) && is(h.OpenWorld, true)
}

type param struct {
	name     string
	words    []string
	required bool
	schema
}

type schema struct {
	Type        any // a name or a list of names
	AnyOf       []schema
	OneOf       []schema
	Properties  map[string]schema
	Description string
	Minimum     *float64
	Maximum     *float64
}

// allows reports whether the schema names the type.
func (s schema) allows(kind string) bool {
	list, _ := s.Type.([]any)
	return s.Type == kind || slices.Contains(list, any(kind)) ||
		slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf), func(s schema) bool { return s.allows(kind) })
}

func (s schema) numeric() bool { return s.allows("integer") || s.allows("number") }

// single reports whether one string or number can be the value.
func (s schema) single() bool {
	return s.allows("string") || s.numeric() || !s.allows("array") && !s.allows("object") && !s.allows("boolean")
}

func readTool(t Tool) *tool {
	var input struct {
		Properties map[string]schema
		Required   []string
	}
	// Parts of an unexpected type are skipped, and the rest is still of use.
	_ = json.Unmarshal(t.InputSchema, &input)
	out := &tool{Tool: t, words: words(t.Name)}
	out.role = sync.OnceValue(out.classify)
	_ = json.Unmarshal(t.Annotations, &out.hints)

	names := slices.AppendSeq(slices.Clone(input.Required), maps.Keys(input.Properties))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		out.params = append(out.params, param{name, words(name), slices.Contains(input.Required, name), input.Properties[name]})
	}
	return out
}

// param finds an argument by any spelling of its name.
func (t *tool) param(name string) (param, bool) {
	name = fold(name)
	for _, p := range t.params {
		if fold(p.name) == name {
			return p, true
		}
	}
	return param{}, false
}

// A catalog is a tool list, read no further than it is asked about.
type catalog struct {
	listed []Tool
	byName sync.Map       // name → *tool
	all    func() []*tool // for inference
}

func newCatalog(listed []Tool) *catalog {
	c := &catalog{listed: listed}
	c.all = sync.OnceValue(func() []*tool {
		tools := make([]*tool, len(listed))
		for i, t := range listed {
			tools[i] = readTool(t)
		}
		if !slices.ContainsFunc(tools, func(t *tool) bool { return !t.hints.boilerplate() }) {
			for _, t := range tools {
				t.hints = hints{}
			}
		}
		return tools
	})
	return c
}

// find returns the named tool, or nil. An exact name wins over another spelling.
func (c *catalog) find(name string) *tool {
	if t, ok := c.byName.Load(name); ok {
		return t.(*tool)
	}
	i := slices.IndexFunc(c.listed, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(c.listed, func(t Tool) bool { return sameTool(t.Name, name) })
	}
	if i < 0 {
		return nil
	}
	t := readTool(c.listed[i])
	if t.hints.boilerplate() {
		t = c.all()[i]
	}
	c.byName.Store(name, t)
	return t
}

// sameTool takes jobs.wait for jobs_wait: hosts that forbid dots rename such tools.
func sameTool(a, b string) bool {
	return len(a) == len(b) && strings.ReplaceAll(a, ".", "_") == strings.ReplaceAll(b, ".", "_")
}
