package profile

import "reflect"

// Expand returns one whole profile for each kind of job, named PROFILE/KIND. A kind has
// each field of the profile around it that it does not set itself.
func (p *Profile) Expand() []*Profile {
	if len(p.Kinds) == 0 {
		return []*Profile{p}
	}
	var all []*Profile
	for _, kind := range p.Kinds {
		whole := *p
		to, from := reflect.ValueOf(&whole).Elem(), reflect.ValueOf(kind).Elem()
		for i := range to.NumField() {
			if !from.Field(i).IsZero() {
				to.Field(i).Set(from.Field(i))
			}
		}
		whole.Name, whole.Kinds = p.Name+"/"+kind.Name, nil
		all = append(all, &whole)
	}
	return all
}
