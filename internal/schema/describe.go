package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/itchyny/gojq"
)

const maxListed = 12

// describe says in words what s asks for, to follow "must be".
func (t *tree) describe(s *jsonschema.Schema) string {
	var phrases []string
	for _, part := range t.binding(s) {
		phrases = append(phrases, ownRules(part)...)
		var options []string
		for _, branch := range slices.DeleteFunc(alternatives(part), isFalse) {
			options = append(options, t.describe(branch))
		}
		switch {
		case len(part.OneOf) > 1:
			phrases = append(phrases, "exactly one of: "+join(options, " or "))
		case len(options) > 0:
			phrases = append(phrases, join(options, " or "))
		}
		if part.Not != nil && part.ExclusiveMinimum == nil && part.ExclusiveMaximum == nil {
			phrases = append(phrases, "other than "+t.describe(part.Not))
		}
	}
	if len(phrases) == 0 {
		return "what the schema allows"
	}
	return strings.Join(phrases, ", ")
}

func ownRules(s *jsonschema.Schema) []string {
	if values := listed(s); len(values) == 1 {
		return []string{preview(values[0])}
	} else if len(values) > 1 {
		return []string{"one of " + previewList(values)}
	}

	var phrases []string
	add := func(applies bool, phrase string) {
		if applies {
			phrases = append(phrases, phrase)
		}
	}
	number := func(keyword, words string) {
		add(s.Extra[keyword] != nil, words+" "+preview(s.Extra[keyword]))
	}
	size := func(n *int, words, unit string) {
		if n != nil {
			add(*n == 1, fmt.Sprintf("%s 1 %s", words, unit))
			add(*n != 1, fmt.Sprintf("%s %d %ss", words, *n, unit))
		}
	}
	add(s.Types != nil, kindsNamed(s.Types...).String())
	number("minimum", "at least")
	number("exclusiveMinimum", "above")
	number("maximum", "at most")
	number("exclusiveMaximum", "below")
	number("multipleOf", "a multiple of")
	size(s.MinLength, "at least", "character")
	size(s.MaxLength, "at most", "character")
	add(s.Pattern != "", fmt.Sprintf("matching %#.100q", s.Pattern))
	size(s.MinItems, "at least", "item")
	size(s.MaxItems, "at most", "item")
	add(s.UniqueItems, "without repeats")
	size(s.MinProperties, "at least", "field")
	size(s.MaxProperties, "at most", "field")
	add(len(s.Required) > 0, "given with "+previewList(s.Required))
	return phrases
}

// subject names a place in the value.
func subject(path string) string { return fmt.Sprintf("%.100q", path) }

// preview shows the start of a value, as JSON.
func preview(value any) string { return gojq.Preview(value) }

func previewList[T any](values []T) string {
	var previews []string
	for _, value := range values[:min(len(values), maxListed+1)] {
		previews = append(previews, preview(value))
	}
	return join(previews, ", ")
}

func join(phrases []string, separator string) string {
	if len(phrases) > maxListed {
		phrases = append(slices.Clip(phrases[:maxListed]), "…")
	}
	return strings.Join(phrases, separator)
}
