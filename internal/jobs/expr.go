package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/itchyny/gojq"
)

// auto stands in a profile for the general rules, as leaving the field out does.
const auto = "auto"

const evalLimit = 5 * time.Second

// An expr is a jq expression, compiled on first use and shared by all jobs.
type expr struct {
	source  string
	compile func() (*gojq.Code, error)
}

// vars are the variables that an expression sees.
type vars struct {
	id, cursor any
	args, kept map[string]any
}

func newExpr(source string) *expr {
	return &expr{source, sync.OnceValues(func() (*gojq.Code, error) {
		query, err := gojq.Parse(source)
		if err != nil {
			return nil, err
		}
		// Without loaders, gojq has no environment, inputs or modules.
		return gojq.Compile(query, gojq.WithVariables([]string{"$id", "$cursor", "$args", "$kept"}))
	})}
}

func (e *expr) MarshalText() ([]byte, error) { return []byte(e.source), nil }

func (e *expr) UnmarshalText(text []byte) error {
	*e = *newExpr(string(text))
	return nil
}

// given reports whether e replaces the general rules.
func (e *expr) given() bool { return e != nil && e.source != auto }

// values returns up to limit outputs that are not null.
func (e *expr) values(ctx context.Context, input any, v vars, limit int) ([]any, error) {
	code, err := e.compile()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, evalLimit, fmt.Errorf("still running after %v", evalLimit))
	defer cancel()

	var args any
	if v.args != nil {
		args = v.args
	}
	var out []any
	for iter := code.RunWithContext(ctx, input, v.id, v.cursor, args, v.kept); len(out) < limit; {
		value, ok := iter.Next()
		if !ok {
			break
		}
		if err, ok := value.(error); ok {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return nil, err
		}
		if value != nil {
			out = append(out, value)
		}
	}
	return out, nil
}

// value returns the first output that is not null, or nil.
func (e *expr) value(ctx context.Context, input any, v vars) (any, error) {
	out, err := e.values(ctx, input, v, 1)
	if len(out) == 0 {
		return nil, err
	}
	return out[0], nil
}
