package output

import (
	"encoding/json"

	"mcptask/internal/jsonx"
)

const (
	largeValue = 1 << 20
	// maxSplitDepth bounds the work, since each split scans its text again.
	maxSplitDepth = 6
)

// decode turns JSON into the values that gojq takes. The decoder that keeps
// digits buffers its whole input, so a large value is taken apart in place.
func decode(text []byte, depth int) (any, error) {
	if text = skipSpace(text); len(text) >= largeValue && depth < maxSplitDepth {
		switch text[0] {
		case '"':
			var s string
			err := json.Unmarshal(text, &s)
			return s, err
		case '[':
			return decodeArray(text, depth)
		case '{':
			return decodeObject(text, depth)
		}
	}
	var v any
	err := jsonx.Unmarshal(text, &v)
	return v, err
}

// decodeMember is decode for a place where empty text stands for null.
func decodeMember(text []byte, depth int) (any, error) {
	if len(text) == 0 {
		return nil, nil
	}
	return decode(text, depth)
}

func decodeArray(text []byte, depth int) ([]any, error) {
	var parts []jsonx.View
	err := json.Unmarshal(text, &parts)
	if err != nil {
		return nil, err
	}
	array := make([]any, len(parts))
	for i, part := range parts {
		if array[i], err = decodeMember(part, depth+1); err != nil {
			return nil, err
		}
	}
	return array, nil
}

func decodeObject(text []byte, depth int) (map[string]any, error) {
	var parts map[string]jsonx.View
	err := json.Unmarshal(text, &parts)
	if err != nil {
		return nil, err
	}
	object := make(map[string]any, len(parts))
	for name, part := range parts {
		if object[name], err = decodeMember(part, depth+1); err != nil {
			return nil, err
		}
	}
	return object, nil
}
