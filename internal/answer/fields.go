package answer

import (
	"context"
	"fmt"
	"slices"

	"mcptask/client"
	"mcptask/internal/args"
)

// fieldSource answers forms from --answer and --answers.
func fieldSource(o Options) (source, error) {
	if len(o.Fields) == 0 && o.File == "" {
		return nil, nil
	}
	var base []byte
	if o.File != "" {
		var err error
		if base, err = args.ReadObject("@"+o.File, nil); err != nil {
			return nil, fmt.Errorf("--answers: %w", err)
		}
	}
	all, err := args.Parse(o.Fields, base)
	if err != nil {
		return nil, fmt.Errorf("--answer: %w", err)
	}
	return func(_ context.Context, q *question) (*client.Response, error) {
		given := all.Only(q.asks)
		if given.Len() == 0 {
			return nil, nil
		}
		response, err := q.fill(given)
		if response == nil {
			return nil, err
		}
		if err := q.schema.CheckNames(all.Names()); err != nil {
			return nil, misfit(err)
		}
		return response, nil
	}, nil
}

func acceptDefaults(_ context.Context, q *question) (*client.Response, error) {
	if q.mode != modeForm {
		return nil, nil
	}
	return q.fill(args.Set{})
}

func (q *question) asks(name string) bool {
	return slices.ContainsFunc(q.fields, func(f field) bool { return f.name == name })
}

// fill accepts the form with the given values, and defaults for the rest. It
// returns nil if a required field has neither.
func (q *question) fill(given args.Set) (*client.Response, error) {
	for _, f := range q.fields {
		if f.required && f.fallback == nil && !given.Has(f.name) {
			return nil, nil
		}
	}
	values, err := given.Typed(q.schema)
	if err != nil {
		return nil, misfit(err)
	}
	for _, f := range q.fields {
		if f.fallback != nil && !given.Has(f.name) {
			values[f.name] = f.fallback
		}
	}
	return q.accept(values)
}
