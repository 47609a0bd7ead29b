package client

import (
	"encoding/json"
	"testing"
	"time"
)

func TestData(t *testing.T) {
	text := func(quoted string) string { return `{"content":[{"type":"text","text":` + quoted + `}]}` }
	for _, c := range []struct{ name, result, want string }{
		{"structured content wins", `{"structuredContent":{"n":9007199254740993},"content":[{"type":"text","text":"x"}]}`, `{"n":9007199254740993}`},
		{"unless it is null", `{"structuredContent":null,"content":[{"type":"text","text":"x"}]}`, `"x"`},
		{"an object in the text", text(`"{\"a\": 1.0}"`), `{"a": 1.0}`},
		{"an array after white space", text(`"\n\t [1]\n"`), `[1]`},
		{"a number stays text", text(`"42"`), `"42"`},
		{"so does what only starts as JSON", text(`"[1] done"`), `"[1] done"`},
		{"and true", text(`"true"`), `"true"`},
		{"empty text", text(`""`), `""`},
		{"texts are joined", `{"content":[{"type":"text","text":"{}"},{"type":"image"},{"type":"text","text":"<b>"}]}`, `"{}\n<b>"`},
		{"no text", `{"content":[{"type":"image"},{"type":"text","text":5}]}`, ``},
		{"no result", ``, ``},
	} {
		if got := (State{Result: []byte(c.result)}).Data(); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPollInterval(t *testing.T) {
	for given, want := range map[json.Number]time.Duration{
		"": 0, "0": 1, "-5": 1, "60000.0": time.Minute, "1e400": 100 * 365 * 24 * time.Hour,
	} {
		if got := (State{PollIntervalMs: given}).PollInterval(); got != want {
			t.Errorf("%q ms is %s, want %s", given, got, want)
		}
	}
}
