package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// maxResults keeps a filter that never ends from filling memory in Run.
const maxResults = 1_000_000

// A Filter is a compiled jq expression. It is safe for concurrent use.
type Filter struct {
	code *gojq.Code
	// fields are the only members of an input object that the expression can
	// see; nil if that is not known.
	fields []string
	// picks is set if the expression is just .name, for the one name in fields.
	picks bool
}

// Compile compiles a jq expression, in which env and $ENV are the process's
// environment. A syntax error says where it is.
func Compile(expr string) (*Filter, error) {
	if strings.TrimSpace(expr) == "" {
		return nil, errors.New("the jq expression is empty")
	}
	query, err := gojq.Parse(expr)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, fmt.Errorf("bad jq expression at %s: %w", place(expr, syntax.Offset-len(syntax.Token)), err)
	}
	if err != nil {
		return nil, fmt.Errorf("bad jq expression: %w", err)
	}
	code, err := gojq.Compile(query, gojq.WithEnvironLoader(os.Environ))
	if err != nil {
		return nil, fmt.Errorf("bad jq expression: %w", err)
	}
	f := &Filter{code: code, fields: visibleFields(query)}
	f.picks = len(f.fields) == 1 && query.String() == "."+f.fields[0]
	return f, nil
}

// Run applies the filter to one JSON value and returns what it yields, as
// JSON. It fails when ctx ends, and past a million results.
func (f *Filter) Run(ctx context.Context, input []byte) ([]json.RawMessage, error) {
	var results []json.RawMessage
	err := f.runText(ctx, input, func(v any) error {
		if len(results) == maxResults {
			return fmt.Errorf("jq: more than %d results", maxResults)
		}
		text, err := gojq.Marshal(v)
		results = append(results, text)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (f *Filter) runText(ctx context.Context, text []byte, emit func(any) error) error {
	input, err := decode(text, 0)
	if err != nil {
		return fmt.Errorf("jq: reading the input: %w", err)
	}
	return f.run(ctx, input, emit)
}

// pickLarge returns the filter's result without running it, if that is a whole
// field holding a large array or object: decoded, it could take ten times its size.
func (f *Filter) pickLarge(object Object) []byte {
	var value []byte
	for _, field := range object {
		if f.picks && field.Name == f.fields[0] {
			value = skipSpace(field.Value)
		}
	}
	if len(value) < largeValue || value[0] == '"' {
		return nil
	}
	return value
}

func (f *Filter) runObject(ctx context.Context, object Object, emit func(any) error) error {
	input := make(map[string]any, len(object))
	for _, field := range object {
		if f.fields != nil && !slices.Contains(f.fields, field.Name) {
			continue
		}
		value, err := decodeMember(field.Value, 0)
		if err != nil {
			return fmt.Errorf("jq: reading %q: %w", field.Name, err)
		}
		input[field.Name] = value
	}
	return f.run(ctx, input, emit)
}

func (f *Filter) run(ctx context.Context, input any, emit func(any) error) error {
	results := f.code.RunWithContext(ctx, input)
	for {
		v, ok := results.Next()
		if !ok {
			return nil
		}
		if err, failed := v.(error); failed {
			if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil && halt.ExitCode() == 0 {
				return nil // halt, as against halt_error
			}
			return fmt.Errorf("jq: %w", err)
		}
		if err := emit(v); err != nil {
			return err
		}
	}
}

// place names a byte offset as an editor would.
func place(text string, offset int) string {
	before := text[:min(max(offset, 0), len(text))]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	if !strings.Contains(text, "\n") {
		return fmt.Sprintf("column %d", column)
	}
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, column)
}
