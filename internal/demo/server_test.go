package demo

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestUnknownStyle(t *testing.T) {
	if _, err := New("baroque"); err == nil || !strings.Contains(err.Error(), "baroque") {
		t.Errorf("New(baroque) = %v, want an error that names the style", err)
	}
}

func TestOrigin(t *testing.T) {
	for origin, want := range map[string]int{
		"":                      http.StatusOK,
		"http://localhost:3000": http.StatusOK,
		"http://[::1]:3000":     http.StatusOK,
		"https://example.com":   http.StatusForbidden,
		"null":                  http.StatusForbidden,
	} {
		s, _ := New("legacy")
		r := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(`{"id":1,"method":"initialize"}`))
		r.Header.Set("Origin", origin)
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)
		if w.Code != want {
			t.Errorf("Origin %q: status %d, want %d", origin, w.Code, want)
		}
	}
}

func TestStdioAnswersEverythingBeforeItReturns(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	for _, tt := range []struct{ name, style, in, want string }{
		{"echo", "jobs", `{"id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}`, `"text":"hi"`},
		{"not JSON", "legacy", `hello`, `"code":-32700`},
		{"wrong type", "legacy", `{"id":1,"method":"tools/call","params":{"name":7}}`, `"id":1,"error":{"code":-32602`},
		{"task required", "legacy", `{"id":1,"method":"tools/call","params":{"name":"deploy"}}`, `"code":-32601`},
		{"blocked call", "legacy", `{"id":1,"method":"tools/call","params":{"name":"sleep","arguments":{"seconds":999}}}`, `is working`},
		{"no tasks on a job server", "jobs", `{"id":1,"method":"tasks/get"}`, `"code":-32601`},
		{"legacy client", "modern", `{"id":1,"method":"initialize"}`, `"supported":["2026-07-28"]`},
		{"no extension", "modern", `{"id":1,"method":"tools/call","params":{"name":"fail",` + meta + `}}`, `"code":-32021`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s, _ := New(tt.style)
			var out strings.Builder
			if err := s.ServeStdio(t.Context(), strings.NewReader(tt.in), &out); err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(out.String(), tt.want) {
				t.Errorf("got %s, want %s in it", out.String(), tt.want)
			}
		})
	}
}
