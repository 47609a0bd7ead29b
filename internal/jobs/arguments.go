package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcptask/internal/jsonx"
)

// sliceSeconds is how long a wait tool is asked to hold: gateways often cut at 60.
const sliceSeconds = 50

// evalArguments runs an "arguments" expression. Null members are left out, and
// the others take the types of the tool's schema.
func evalArguments(ctx context.Context, e *expr, t *tool, input any, v vars) (map[string]any, error) {
	args := map[string]any{}
	if !e.given() {
		return args, nil
	}
	out, err := e.value(ctx, input, v)
	if err != nil {
		return nil, err
	}
	object, ok := out.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s gives no object", e.source)
	}
	for name, value := range object {
		if value != nil {
			p, _ := t.param(name)
			args[name] = p.convert(value)
		}
	}
	return args, nil
}

// convert turns text into a number, or the reverse, where the schema allows only that.
func (p param) convert(v any) any {
	text := scalar(v)
	_, isString := v.(string)
	object, isObject := v.(map[string]any)
	switch {
	case isObject && p.Properties != nil:
		inner := map[string]any{}
		for name, value := range object {
			if s := p.Properties[name]; value != nil || s.allows("null") {
				inner[name] = param{schema: s}.convert(value)
			}
		}
		return inner
	case isString && p.numeric() && !p.allows("string") && digits(text) && json.Valid([]byte(text)):
		return json.Number(text)
	case !isString && text != "" && p.allows("string") && !p.numeric():
		return text
	}
	return v
}

// encodeArguments refuses to send a call that lacks a required argument.
func encodeArguments(t *tool, args map[string]any) (json.RawMessage, error) {
	for _, p := range t.params {
		if _, ok := args[p.name]; p.required && !ok {
			return nil, fmt.Errorf("no value for %q, which %s requires", p.name, t.Name)
		}
	}
	return jsonx.Marshal(args)
}

// waitSwitch reports whether the argument turns blocking on and off.
func (p param) waitSwitch() bool {
	return p.allows("boolean") && len(p.words) > 0 && (waitWords + " block blocking ").has(p.words[0])
}

// waitLimit reports whether the argument bounds how long the tool blocks.
func (p param) waitLimit() bool {
	return p.numeric() && (waitWords + " timeout ").hasAny(p.words) && !slices.Contains(p.words, "interval")
}

// filledIn reports whether the argument gets a value without any word in the profile.
func (p param) filledIn() bool { return p.waitSwitch() || p.waitLimit() || p.name == idempotencyKey }

// blocks reports whether the tool can be asked to wait.
func (t *tool) blocks() bool {
	return slices.ContainsFunc(t.params, func(p param) bool { return p.waitSwitch() || p.waitLimit() })
}

var inMilliseconds = pattern(`millisecond|\bms\b`)

// pace fills in the arguments that make a poll hold for one slice, or answer at once.
func (t *tool) pace(args map[string]any, block bool) {
	for _, p := range t.params {
		if _, given := args[p.name]; given {
			continue
		}
		switch {
		case p.waitSwitch():
			args[p.name] = block
		case p.waitLimit() && block:
			args[p.name] = p.within(sliceSeconds)
		case p.waitLimit() && waitWords.hasAny(p.words):
			args[p.name] = p.within(0)
		case p.waitLimit() && (p.required || t.role() == roleWait):
			args[p.name] = p.within(1) // 0 may mean no limit
		}
	}
}

// within gives a number of seconds in the argument's unit and range.
func (p param) within(seconds int) int {
	n := seconds
	switch unit := last(p.words); {
	case unit == "ms" || strings.HasPrefix(unit, "milli") || !strings.HasPrefix(unit, "sec") && inMilliseconds().MatchString(p.Description):
		n *= 1000
	case strings.HasPrefix(unit, "min"):
		n = min(n, 1)
	}
	for _, s := range slices.Concat([]schema{p.schema}, p.AnyOf) {
		if s.Maximum != nil && float64(n) > *s.Maximum {
			n = int(*s.Maximum)
		}
		if s.Minimum != nil && float64(n) < *s.Minimum {
			n = int(*s.Minimum)
		}
	}
	return n
}
