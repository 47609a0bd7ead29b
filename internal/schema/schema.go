// Package schema converts and checks values by the JSON Schema of a tool or a
// form.
//
// The server has the last word, so a value is refused only if it surely breaks
// the schema. What cannot be checked here passes, and nothing is ever fetched.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"mcptask/internal/jsonx"
)

// A Schema describes an object. It is safe for concurrent use.
type Schema struct {
	tree func() *tree
}

// Parse returns the schema in raw, which is read on first use. If raw is
// missing or is no schema, the result allows everything.
func Parse(raw json.RawMessage) *Schema {
	return &Schema{tree: sync.OnceValue(func() *tree { return build(raw) })}
}

// Has reports whether the schema declares the property by name.
func (s *Schema) Has(property string) bool {
	t := s.tree()
	for _, part := range t.mentioned(t.root) {
		if part.Properties[property] != nil {
			return true
		}
	}
	return false
}

// Validate checks a whole object. The error names the properties at fault.
func (s *Schema) Validate(object map[string]json.RawMessage) error {
	instance := make(map[string]any, len(object))
	for name, raw := range object {
		value, err := decode(name, raw)
		if err != nil {
			return err
		}
		instance[name] = value
	}
	t := s.tree()
	return t.check(t.root, instance, "")
}

// ValidateProperty checks one value, leaving out the rules that involve others.
func (s *Schema) ValidateProperty(property string, raw json.RawMessage) error {
	value, err := decode(property, raw)
	if err != nil {
		return err
	}
	t := s.tree()
	for _, part := range t.binding(t.root) {
		if rule := member(part, property); rule != nil {
			if err := t.check(rule, value, property); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) check(s *jsonschema.Schema, value any, path string) error {
	if t.accepts(s, value) {
		return nil
	}
	problems := t.explain(s, value, path)
	if len(problems) > maxProblems {
		problems = append(problems[:maxProblems], "and more")
	}
	return errors.New(strings.Join(problems, "; "))
}

func decode(name string, raw json.RawMessage) (any, error) {
	var value any
	if err := jsonx.Unmarshal(raw, &value); err != nil {
		return nil, fmt.Errorf("%s is not valid JSON: %w", subject(name), err)
	}
	return value, nil
}
