package schema

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

const defsPrefix = "#/$defs/"

// A tree is a schema as [build] leaves it: in draft 2020-12, with every $ref
// pointing into defs and none that leads back to itself on the same value.
type tree struct {
	root       *jsonschema.Schema
	defs       map[string]*jsonschema.Schema
	validators sync.Map // *jsonschema.Schema to *jsonschema.Resolved
}

// accepts gives the library's verdict on value, by any schema in the tree.
func (t *tree) accepts(s *jsonschema.Schema, value any) bool {
	validator, ok := t.validators.Load(s)
	if !ok {
		// A clone, because s may lie within defs and the library wants a tree.
		document := &jsonschema.Schema{Defs: t.defs, AllOf: []*jsonschema.Schema{s.CloneSchemas()}}
		resolved, err := document.Resolve(nil)
		if err != nil {
			return true
		}
		validator, _ = t.validators.LoadOrStore(s, resolved)
	}
	return validator.(*jsonschema.Resolved).Validate(value) == nil
}

// binding returns s and the schemas that must hold along with it.
func (t *tree) binding(s *jsonschema.Schema) []*jsonschema.Schema {
	parts := []*jsonschema.Schema{s}
	if s.Ref != "" {
		parts = append(parts, t.binding(t.defs[strings.TrimPrefix(s.Ref, defsPrefix)])...)
	}
	for _, part := range s.AllOf {
		parts = append(parts, t.binding(part)...)
	}
	return parts
}

// mentioned is binding, with all the alternatives too.
func (t *tree) mentioned(s *jsonschema.Schema) []*jsonschema.Schema {
	var parts []*jsonschema.Schema
	for _, part := range t.binding(s) {
		parts = append(parts, part)
		for _, branch := range alternatives(part) {
			parts = append(parts, t.mentioned(branch)...)
		}
	}
	return parts
}

func alternatives(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(s.AnyOf, s.OneOf)
}

// member returns the rule that s itself has for a property, or nil.
func member(s *jsonschema.Schema, name string) *jsonschema.Schema {
	if rule := s.Properties[name]; rule != nil {
		return rule
	}
	for _, pattern := range slices.Sorted(maps.Keys(s.PatternProperties)) {
		if matched, _ := regexp.MatchString(pattern, name); matched {
			return s.PatternProperties[pattern]
		}
	}
	return s.AdditionalProperties
}

// item returns the rule that s itself has for an array's element, or nil.
func item(s *jsonschema.Schema, index int) *jsonschema.Schema {
	if index < len(s.PrefixItems) {
		return s.PrefixItems[index]
	}
	return s.Items
}
