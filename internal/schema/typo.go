package schema

import (
	"fmt"
	"maps"
	"slices"

	"mcptask/internal/typo"
)

// CheckNames refuses a name that the schema does not have, if it is nearly one
// that was left out. A server would ignore it, and use the other's default.
func (s *Schema) CheckNames(given []string) error {
	unknown := slices.DeleteFunc(slices.Clone(given), s.Has)
	if len(unknown) == 0 {
		return nil
	}
	omitted := map[string]bool{}
	t := s.tree()
	for _, part := range t.mentioned(t.root) {
		for name := range part.Properties {
			omitted[name] = true
		}
	}
	for _, name := range given {
		delete(omitted, name)
	}
	candidates := slices.Sorted(maps.Keys(omitted))
	for _, name := range unknown {
		if meant := typo.Of(name, candidates); meant != "" {
			return fmt.Errorf("there is no %s; did you mean %s?", subject(name), subject(meant))
		}
	}
	return nil
}
