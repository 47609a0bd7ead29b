package jobs

import (
	"context"
	"reflect"
)

// kinds returns one whole profile for each kind of job.
func (p *Profile) kinds() []*Profile {
	if len(p.Kinds) == 0 {
		return []*Profile{p}
	}
	var all []*Profile
	for _, kind := range p.Kinds {
		whole := *p
		to, from := reflect.ValueOf(&whole).Elem(), reflect.ValueOf(kind).Elem()
		for i := range to.NumField() {
			if kind != nil && !from.Field(i).IsZero() {
				to.Field(i).Set(from.Field(i))
			}
		}
		whole.Name, whole.Kinds = p.Name+"/"+whole.Name, nil
		all = append(all, &whole)
	}
	return all
}

// constants returns the step's arguments that are the same text for every job.
func (s *step) constants() map[string]string {
	found := map[string]string{}
	args, _ := s.tryArguments().(map[string]any)
	for name, v := range args {
		if text, ok := v.(string); ok && text != standIn {
			found[name] = text
		}
	}
	return found
}

// covers reports whether a call with these arguments makes a job of this kind.
func (p *Profile) covers(tool string, args map[string]any) bool {
	for _, f := range p.steps() {
		same := sameTool(f.value.Tool, tool)
		for name, text := range f.value.constants() {
			same = same && args[name] == text
		}
		if same {
			return false
		}
	}
	if !p.When.given() {
		return true
	}
	holds, _ := p.When.value(context.Background(), nil, vars{args: args})
	return holds != nil && holds != false
}

// givesUp returns the profile's reason why a reply's job cannot be followed, or "".
func (p *Profile) givesUp(ctx context.Context, r *reply, v vars) string {
	if !p.GiveUp.given() {
		return ""
	}
	reason, _ := p.GiveUp.value(ctx, r.input(), v)
	return clip(scalar(reason))
}
