package reply

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcptask/internal/jobs/words"
)

// Member returns the first of the members, by folded name, that is not null.
func Member(object map[string]any, names ...string) any {
	for _, name := range names {
		key := Key(object, name)
		if key != "" {
			return object[key]
		}
	}
	return nil
}

// Key returns the object's spelling of a folded name, or "" if that member is missing or null.
func Key(object map[string]any, name string) string {
	if object[name] != nil {
		return name
	}
	for key, v := range object {
		if v != nil && words.Fold(key) == name {
			return key
		}
	}
	return ""
}

// Keys returns the object's keys in order.
func Keys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

// Scalar returns the text of a string or number, and "" for any other value.
func Scalar(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case json.Number, int, *big.Int:
		return fmt.Sprint(v)
	}
	return ""
}

// Number reads a number, also from text such as "40%".
func Number(v any) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSuffix(Head(Scalar(v), 64), "%"), 64)
	return n, err == nil && !math.IsNaN(n)
}

// Seconds converts a server's number, which may be missing, negative or enormous.
func Seconds(v any) time.Duration {
	n, ok := Number(v)
	if !ok {
		return 0
	}
	return time.Duration(min(max(n, 0), (24*time.Hour).Seconds()) * float64(time.Second))
}

// Blank reports whether a value is one of the ways to say "nothing".
func Blank(v any) bool {
	switch v := v.(type) {
	case bool:
		return !v
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, inner := range v {
			if !Blank(inner) {
				return false
			}
		}
		return true
	}
	text := words.Fold(Head(Scalar(v), 32))
	return text == "" || words.Set(" 0 none null nil na no false undefined ").Has(text)
}

// Head returns at most n bytes of text. The copy lets a large reply be freed.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:n], ""))
}

// Clip shortens text for a message.
func Clip(text string) string { return Head(strings.TrimSpace(text), 500) }
