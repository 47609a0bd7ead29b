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

	"mcptask/internal/jsonx"
)

// maxResults keeps a filter that never ends from filling memory in Run.
const maxResults = 1_000_000

// A Filter is a compiled jq expression. It is safe for concurrent use.
type Filter struct {
	code *gojq.Code
	// fields are the only members of an input object that the expression can
	// see; nil if that is not known.
	fields   []string
	shortcut *shortcut // nil if there is none
	identity bool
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
	return compile(query)
}

func compile(query *gojq.Query) (*Filter, error) {
	code, err := gojq.Compile(query, gojq.WithEnvironLoader(os.Environ))
	if err != nil {
		return nil, fmt.Errorf("bad jq expression: %w", err)
	}
	return &Filter{code: code, fields: visibleFields(query), shortcut: findShortcut(query), identity: isIdentity(query)}, nil
}

// Run applies the filter to one JSON value and returns what it yields, as
// JSON. It fails when ctx ends, and past a million results.
func (f *Filter) Run(ctx context.Context, input []byte) ([]json.RawMessage, error) {
	var results []json.RawMessage
	err := f.runText(ctx, input, func(v any) error {
		if len(results) == maxResults {
			return fmt.Errorf("jq: more than %d results", maxResults)
		}
		text, err := marshalResult(v)
		results = append(results, text)
		return err
	})
	if unlessHalted(err) != nil {
		return nil, err
	}
	return results, nil
}

// errHalted carries jq's halt out of a shortcut.
var errHalted = errors.New("halted")

func unlessHalted(err error) error {
	if errors.Is(err, errHalted) {
		return nil
	}
	return err
}

// runText emits decoded values, or a large one as a [jsonx.View]. Empty text is null.
func (f *Filter) runText(ctx context.Context, text []byte, emit func(any) error) error {
	if text = skipSpace(text); len(text) >= largeValue && text[0] != '"' {
		if f.identity {
			return emit(jsonx.View(text))
		}
		if f.shortcut != nil {
			if parts, ok := f.shortcut.first(text); ok {
				return f.runRest(ctx, parts, emit)
			}
		}
	}
	input, err := decodeMember(text, 0)
	if err != nil {
		return fmt.Errorf("jq: reading the input: %w", err)
	}
	return f.run(ctx, input, emit)
}

func (f *Filter) runRest(ctx context.Context, parts []jsonx.View, emit func(any) error) error {
	rest, err := f.shortcut.rest()
	for i := 0; i < len(parts) && err == nil; i++ {
		err = rest.runText(ctx, parts[i], emit)
	}
	return err
}

func marshalResult(v any) ([]byte, error) {
	if text, ok := v.(jsonx.View); ok {
		return text, nil
	}
	return gojq.Marshal(v)
}

func (f *Filter) runObject(ctx context.Context, object Object, emit func(any) error) error {
	input := make(map[string]any, len(object))
	for _, field := range object {
		if f.fields != nil && !slices.Contains(f.fields, field.Name) {
			continue
		}
		if len(f.fields) == 1 && f.shortcut != nil && len(field.Value) >= largeValue {
			return f.runRest(ctx, []jsonx.View{jsonx.View(field.Value)}, emit)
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
				return errHalted // halt, as against halt_error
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
