package schema

import (
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// kinds is a set of JSON types. The empty set means that nothing was said.
type kinds uint8

const (
	kindString kinds = 1 << iota
	kindInteger
	kindFraction
	kindBoolean
	kindArray
	kindObject
	kindNull

	kindNumber = kindInteger | kindFraction
	kindAny    = kindString | kindNumber | kindBoolean | kindArray | kindObject | kindNull
)

var typeTable = [...]struct {
	kinds        kinds
	name, phrase string
}{
	{kindString, "string", "text"},
	{kindNumber, "number", "a number"},
	{kindInteger, "integer", "an integer"},
	{kindBoolean, "boolean", "true or false"},
	{kindArray, "array", "a JSON array"},
	{kindObject, "object", "a JSON object"},
	{kindNull, "null", "null"},
}

func (k kinds) String() string {
	var phrases []string
	for _, t := range typeTable {
		if k&t.kinds == t.kinds {
			phrases = append(phrases, t.phrase)
			k &^= t.kinds
		}
	}
	return strings.Join(phrases, " or ")
}

func kindsNamed(names ...string) kinds {
	var k kinds
	for _, name := range names {
		for _, t := range typeTable {
			if t.name == name {
				k |= t.kinds
			}
		}
	}
	return k
}

func kindOf(value any) kinds {
	switch value.(type) {
	case string:
		return kindString
	case json.Number:
		if n, ok := rational(value); ok && n.IsInt() {
			return kindInteger
		}
		return kindFraction
	case bool:
		return kindBoolean
	case []any:
		return kindArray
	case map[string]any:
		return kindObject
	default:
		return kindNull
	}
}

// valueKinds returns the types that a value may have under s.
func (t *tree) valueKinds(s *jsonschema.Schema) kinds {
	return t.combine(s, func(part *jsonschema.Schema) kinds {
		if part.Types != nil {
			return kindsNamed(part.Types...)
		}
		var k kinds
		for _, value := range listed(part) {
			k |= kindOf(value)
		}
		if k == 0 && !isFalse(part) {
			return kindAny
		}
		return k
	})
}

// propertyKinds returns the types that a property of the root may have.
func (t *tree) propertyKinds(name string) kinds {
	return t.combine(t.root, func(part *jsonschema.Schema) kinds {
		if rule := member(part, name); rule != nil {
			return t.valueKinds(rule)
		}
		return 0
	})
}

// combine intersects what own says of the schemas that bind, and unites what
// it says of alternatives.
func (t *tree) combine(s *jsonschema.Schema, own func(*jsonschema.Schema) kinds) kinds {
	var all kinds
	narrow := func(k kinds) {
		if all == 0 {
			all = k
		} else if k != 0 {
			all &= k
		}
	}
	for _, part := range t.binding(s) {
		narrow(own(part))
		var either kinds
		for _, branch := range alternatives(part) {
			either |= t.combine(branch, own)
		}
		narrow(either)
	}
	return all
}

// listed returns the values that s itself names by const or enum.
func listed(s *jsonschema.Schema) []any {
	if s.Const != nil {
		return []any{*s.Const}
	}
	return s.Enum
}
