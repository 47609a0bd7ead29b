package schema

import (
	"maps"
	"slices"
)

// Names returns the properties that the schema declares, sorted.
func (s *Schema) Names() []string {
	t := s.tree()
	var names []string
	for _, part := range t.mentioned(t.root) {
		names = slices.AppendSeq(names, maps.Keys(part.Properties))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Invites reports whether the schema has a rule that lets in a property which
// it does not declare by name. Saying nothing of other names invites none.
func (s *Schema) Invites(property string) bool {
	t := s.tree()
	for _, part := range t.mentioned(t.root) {
		if rule := member(part, property); rule != nil && !isFalse(rule) {
			return true
		}
	}
	return false
}

// IsNumber reports whether the property takes numbers and no text.
func (s *Schema) IsNumber(property string) bool {
	allowed := s.tree().propertyKinds(property)
	return allowed&kindNumber != 0 && allowed&kindString == 0
}
