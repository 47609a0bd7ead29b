package mcptest

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Object is a JSON object. Numbers read from the client are [json.Number].
type Object = map[string]any

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`

	status int // over HTTP, if not 200
}

// JSON-RPC and MCP error codes.
const (
	CodeInvalidRequest    = -32600
	CodeNoMethod          = -32601
	CodeInvalidParams     = -32602
	CodeInternal          = -32603
	CodeHeaderMismatch    = -32020
	CodeMissingCapability = -32021
	CodeBadVersion        = -32022
)

// Dig returns the value under a path of keys, or nil.
func Dig(v any, path ...string) any {
	for _, key := range path {
		object, _ := v.(Object)
		v = object[key]
	}
	return v
}

// Encode returns v as JSON. It panics if a script passes something that has no JSON form.
func Encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("mcptest: %v", err))
	}
	return string(data)
}

// Parse returns a JSON object written in a script. It panics on anything else.
func Parse(text string) Object {
	var object Object
	if err := decode([]byte(text), &object); err != nil {
		panic(fmt.Sprintf("mcptest: %v in %s", err, text))
	}
	return object
}

func decode(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(v)
}

func digString(v any, path ...string) string {
	s, _ := Dig(v, path...).(string)
	return s
}

func digObject(v any, path ...string) Object {
	object, _ := Dig(v, path...).(Object)
	return object
}

// Text returns a tool result of one text block.
func Text(s string) Object {
	return Object{"content": []any{Object{"type": "text", "text": s}}}
}

// ErrorText returns a tool result of one text block, with isError.
func ErrorText(s string) Object {
	result := Text(s)
	result["isError"] = true
	return result
}

// Notification returns a JSON-RPC notification.
func Notification(method string, params Object) Object {
	return Object{"jsonrpc": "2.0", "method": method, "params": params}
}
