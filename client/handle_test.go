package client

import (
	"encoding/base64"
	"reflect"
	"strings"
	"testing"
)

// Users have stored strings like these, so every later release must read them.
// Add cases, and change none.
func TestResumeStringsOfVersion1(t *testing.T) {
	for resume, want := range map[string]bookmark{
		"eyJ2IjoxLCJzZXNzaW9uIjoicy0xIiwicHJvdG9jb2wiOiIyMDI1LTExLTI1IiwiY3Vyc29yIjoiZTciLCJub0NhbmNlbCI6dHJ1ZX0": {
			Session: "s-1", Protocol: "2025-11-25", Cursor: "e7", NoCancel: true,
		},
		"eyJ2IjoxLCJxdWVzdGlvbnMiOlt7ImlkIjo0LCJwYXJhbXMiOnsibWVzc2FnZSI6IkdvPyJ9LCJibG9ja2luZyI6dHJ1ZX1dLCJhbnN3ZXJlZCI6WyJyZXF1ZXN0LTMiXX0": {
			Questions: []question{{ID: []byte("4"), Params: []byte(`{"message":"Go?"}`), Blocking: true}}, Answered: []string{"request-3"},
		},
		"eyJ2IjoxLCJqb2IiOnsidiI6MSwiYnVpbHRpbiI6InN1bWUifX0": {
			Job: []byte(`{"v":1,"builtin":"sume"}`),
		},
		"eyJ2IjoxLCJjYWxsIjp7InRvb2wiOiJkZXBsb3kiLCJhcmd1bWVudHMiOnsibiI6MS4wfSwidHRsTXMiOjUsImpvYnMiOiJyZXF1aXJlZCIsInJlcXVlc3RJZCI6OSwiY3Vyc29yIjoiZTIifX0": {
			Call: &savedCall{Tool: "deploy", Arguments: []byte(`{"n":1.0}`), TTLMs: 5, Jobs: JobsRequired, RequestID: 9, Cursor: "e2"},
		},
		"eyJ2IjoxLCJjYWxsIjp7InRvb2wiOiJ0IiwiYXNrZWQiOnsiYSI6eyJtZXRob2QiOiJtIiwicGFyYW1zIjp7fX19LCJyZXNwb25zZXMiOnsiYSI6eyJhY3Rpb24iOiJhY2NlcHQiLCJjb250ZW50Ijp7fX19LCJyZXF1ZXN0U3RhdGUiOiJ4In19": {
			Call: &savedCall{
				Tool: "t", RequestState: []byte(`"x"`),
				Asked:     map[string]InputRequest{"a": {Method: "m", Params: []byte("{}")}},
				Responses: map[string]Response{"a": {Action: Accept, Content: []byte("{}")}},
			},
		},
	} {
		want.Version = 1
		for _, resume := range []string{resume, want.String()} {
			got, err := Handle{Resume: resume}.bookmark()
			if got.Version = 1; err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s reads as %#v, %v; want %#v", resume, got, err, want)
			}
		}
	}
}

func TestAttachRefuses(t *testing.T) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	c := New(Server{}, Options{})
	defer c.Close()
	for _, tc := range []struct {
		handle Handle
		kind   ErrorKind
		says   string
	}{
		{Handle{ID: "t", Resume: "not base64!"}, Usage, "damaged"},
		{Handle{ID: "t", Resume: encode(`{"v":1,"session":`)}, Usage, "damaged"},
		{Handle{ID: "t", Resume: encode(`{"v":999,"session":{}}`)}, Usage, "newer"},
		{Handle{ID: "t", Kind: KindCall}, OutcomeUnknown, "may have run"},
	} {
		if _, err := c.Attach(tc.handle); err == nil || asError(err).Kind != tc.kind || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%+v: got %v, want an error of kind %s that says %q", tc.handle, err, tc.kind, tc.says)
		}
	}
}
