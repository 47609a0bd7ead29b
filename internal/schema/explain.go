package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

const maxProblems = 5

// explain says why s refuses value. The library's errors name places in the
// schema and quote whole values, so this asks it about ever smaller parts of
// the value instead, and says what the smallest refused ones should be.
func (t *tree) explain(s *jsonschema.Schema, value any, path string) []string {
	if isFalse(s) {
		return []string{subject(path) + " is not allowed"}
	}
	var problems []string
	for _, part := range t.binding(s) {
		switch value := value.(type) {
		case map[string]any:
			problems = append(problems, t.explainObject(part, value, path)...)
		case []any:
			problems = append(problems, t.explainArray(part, value, path)...)
		}
		if branch := t.intended(part, value); branch != nil && !t.accepts(branch, value) {
			problems = append(problems, t.explain(branch, value, path)...)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	if path == "" {
		return []string{"the values together must be " + t.describe(s)}
	}
	return []string{fmt.Sprintf("%s must be %s, not %s", subject(path), t.describe(s), preview(value))}
}

func (t *tree) explainObject(s *jsonschema.Schema, object map[string]any, path string) []string {
	if path != "" {
		path += "."
	}
	var problems []string
	require := func(names []string, reason string) {
		for _, name := range names {
			if _, given := object[name]; !given {
				problems = append(problems, subject(path+name)+" is required"+reason)
			}
		}
	}
	require(s.Required, "")
	for _, name := range slices.Sorted(maps.Keys(object)) {
		require(s.DependentRequired[name], " with "+subject(path+name))
		switch rule := member(s, name); {
		case len(problems) > maxProblems:
			return problems
		case rule == nil || t.accepts(rule, object[name]):
		case isFalse(rule) && rule == s.AdditionalProperties && len(s.Properties) > 0:
			known := previewList(slices.Sorted(maps.Keys(s.Properties)))
			problems = append(problems, fmt.Sprintf("%s is unknown (there are %s)", subject(path+name), known))
		default:
			problems = append(problems, t.explain(rule, object[name], path+name)...)
		}
	}
	return problems
}

func (t *tree) explainArray(s *jsonschema.Schema, array []any, path string) []string {
	for i, element := range array {
		if rule := item(s, i); rule != nil && !t.accepts(rule, element) {
			return t.explain(rule, element, fmt.Sprintf("%s[%d]", path, i))
		}
	}
	return nil
}

// intended returns the branch of s that value was evidently meant for: the one
// that its "if" picks, or the only alternative of the value's type.
func (t *tree) intended(s *jsonschema.Schema, value any) *jsonschema.Schema {
	if s.If != nil && kindOf(value) == kindObject {
		if t.accepts(s.If, value) {
			return s.Then
		}
		return s.Else
	}
	branches := slices.DeleteFunc(alternatives(s), func(branch *jsonschema.Schema) bool {
		return t.valueKinds(branch)&kindOf(value) == 0
	})
	if len(branches) != 1 {
		return nil
	}
	return branches[0]
}
