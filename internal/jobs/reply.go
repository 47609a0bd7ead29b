package jobs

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

	"mcptask/internal/jsonx"
)

// A reply is a CallToolResult, opened for reading.
type reply struct {
	raw     json.RawMessage
	isError bool
	text    string // the text blocks, joined by line breaks
	json    any    // the object or array that the reply is, or nil
	media   bool   // some block is not text
}

func readReply(raw json.RawMessage) *reply {
	var result struct {
		Content           []struct{ Type, Text string }
		StructuredContent jsonx.View
		IsError           bool
	}
	// What cannot be read stays empty, and an empty reply is never a success.
	_ = json.Unmarshal(raw, &result)

	r := &reply{raw: raw, isError: result.IsError}
	var texts []string
	for _, block := range result.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		} else {
			r.media = true
		}
	}
	r.text = strings.Join(texts, "\n")

	r.json = parseJSON(result.StructuredContent)
	inner, wrapped := unwrap(r.json)
	if text, ok := inner.(string); ok {
		if inner = parseJSON([]byte(text)); r.text == "" {
			r.text = text
		}
	}
	if r.json == nil || wrapped {
		r.json = nil
		if len(texts) > 0 {
			r.json = parseJSON([]byte(texts[0]))
		}
		if r.json == nil {
			r.json = inner
		}
	}
	return r
}

// unwrap opens the structuredContent that Python servers put around a plain return value.
func unwrap(v any) (inner any, wrapped bool) {
	object, _ := v.(map[string]any)
	if inner, ok := object["result"]; ok && len(object) == 1 {
		return inner, true
	}
	if text, ok := object["text"].(string); ok && object["type"] == "text" {
		return text, true
	}
	return nil, false
}

// parseJSON returns the object or array in data, or nil.
func parseJSON(data []byte) any {
	start := slices.IndexFunc(data, func(b byte) bool { return b > ' ' })
	var v any
	if start < 0 || data[start] != '{' && data[start] != '[' || jsonx.Unmarshal(data, &v) != nil {
		return nil
	}
	return v
}

// input is the reply as expressions see it. No reply is null.
func (r *reply) input() any {
	if r == nil {
		return nil
	}
	return map[string]any{"json": r.json, "text": r.text, "isError": r.isError}
}

// message finds the reply's own words for what went wrong.
func (r *reply) message() string {
	levels := r.levels(nil)
	for _, names := range [][]string{errorKeys, {"errordetails", "statusmessage", "statemessage", "statechangereason", "reason", "detail", "message", "msg"}} {
		for _, l := range levels {
			v := member(l.object, names...)
			if object, ok := v.(map[string]any); ok {
				v = member(object, "message", "detail", "code")
			}
			if text, _ := v.(string); !blank(text) {
				return clip(text)
			}
		}
	}
	return ""
}

// opening is what the reply says in sentences.
func (r *reply) opening() string {
	if r.json != nil {
		return r.message()
	}
	return clip(r.text)
}

// member returns the first of the members, by folded name, that is not null.
func member(object map[string]any, names ...string) any {
	for _, name := range names {
		if v := object[name]; v != nil {
			return v
		}
		for key, v := range object {
			if v != nil && fold(key) == name {
				return v
			}
		}
	}
	return nil
}

func keys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

// scalar returns the text of a string or number, and "" for any other value.
func scalar(v any) string {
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

func number(v any) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSuffix(head(scalar(v), 64), "%"), 64)
	return n, err == nil && !math.IsNaN(n)
}

// seconds converts a server's number, which may be missing, negative or enormous.
func seconds(v any) time.Duration {
	n, ok := number(v)
	if !ok {
		return 0
	}
	return time.Duration(min(max(n, 0), (24*time.Hour).Seconds()) * float64(time.Second))
}

// blank reports whether a value is one of the ways to say "nothing".
func blank(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case bool:
		return !v
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, inner := range v {
			if !blank(inner) {
				return false
			}
		}
		return true
	}
	text := fold(head(scalar(v), 32))
	return text == "" || wordSet(" 0 none null nil na no false undefined ").has(text)
}

// head returns at most n bytes of text. The copy lets a large reply be freed.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:n], ""))
}

// clip shortens text for a message.
func clip(text string) string { return head(strings.TrimSpace(text), 500) }
