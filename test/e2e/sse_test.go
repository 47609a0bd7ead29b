//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"mcptask/internal/mcptest"
)

// An sseFront serves a legacy server over HTTP+SSE.
type sseFront struct {
	server   *server
	endpoint string                        // what the first event names; a session's number is added
	onCall   func(end func()) (status int) // if set, it runs after a call has, and a status of 0 withholds the reply

	mu       sync.Mutex
	sessions []*sseSession
}

type sseSession struct {
	id     string // the server's
	events chan string
	end    func()
}

func (f *sseFront) start() string {
	f.server.Route("/message", http.HandlerFunc(f.post))
	return f.server.Route("/sse", http.HandlerFunc(f.stream))
}

func (f *sseFront) stream(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	ended := make(chan struct{})
	session := &sseSession{events: make(chan string, 100), end: sync.OnceFunc(func() { close(ended) })}
	f.mu.Lock()
	session.events <- fmt.Sprintf("event: endpoint\ndata: %s?session=%d\n\n", f.endpoint, len(f.sessions))
	f.sessions = append(f.sessions, session)
	f.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		select {
		case event := <-session.events:
			fmt.Fprint(w, event)
			w.(http.Flusher).Flush()
		case <-ended:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func (f *sseFront) post(w http.ResponseWriter, r *http.Request) {
	var n int
	_, _ = fmt.Sscan(r.URL.Query().Get("session"), &n)
	f.mu.Lock()
	defer f.mu.Unlock()
	session := f.sessions[n]
	r.Header.Set("Accept", "application/json, text/event-stream")
	if session.id != "" {
		r.Header.Set("Mcp-Session-Id", session.id)
		r.Header.Set("Mcp-Protocol-Version", mcptest.LegacyVersion)
	}
	before, reply := len(f.server.Submissions()), httptest.NewRecorder()
	f.server.ServeHTTP(reply, r)
	if session.id == "" {
		session.id = reply.Header().Get("Mcp-Session-Id")
	}
	status := http.StatusAccepted
	if f.onCall != nil && len(f.server.Submissions()) > before {
		status = f.onCall(session.end)
	}
	if status == 0 {
		return
	}
	if reply.Body.Len() > 0 {
		session.events <- "event: message\ndata: " + strings.TrimSpace(reply.Body.String()) + "\n\n"
	}
	w.WriteHeader(status)
}

func TestSSECallIsSentOnce(t *testing.T) {
	each(t, map[string]struct {
		onCall func(end func()) int
		exit   int
	}{
		"it is answered":                  {nil, 0},
		"the stream ends":                 {func(end func()) int { end(); return 0 }, exitUnknown},
		"the POST fails, the reply comes": {func(func()) int { return http.StatusBadGateway }, 0},
	}, func(t *testing.T, c struct {
		onCall func(end func()) int
		exit   int
	}) {
		s, m := setup(t, legacy)
		m = m.on((&sseFront{server: s, endpoint: "/message", onCall: c.onCall}).start())
		for range 2 {
			m.run(words("call echo --key k")...).ends(c.exit)
		}
		only(t, s)
	})
}

func TestSSEBatchGoesOnInANewSession(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	m = m.on((&sseFront{server: s, endpoint: "/message", onCall: func(end func()) int {
		if len(s.Submissions()) == 2 {
			end()
			return 0
		}
		return http.StatusAccepted
	}}).start())
	out := m.fed(strings.Repeat("{}\n", 4)).run(words("batch - --tool echo --concurrency 1")...).exits(exitUnknown)
	if done := strings.Count(out.stdout, `"ok":true`); done != 3 {
		t.Errorf("%d rows succeeded, want all but the one whose stream ended:\n%s", done, out.stdout)
	}
	wantSubmissions(t, s, 4)
}

func TestSSEEndpointAtAnotherOriginGetsNothing(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	other := mcptest.Start(t, legacy)
	url := (&sseFront{server: s, endpoint: other.URL}).start()
	m.with("MCPTASK_TOKEN", secret).run("call", "echo", "-s", url).exits(exitUnreachable).says("another origin")
	wantRequests(t, other, "*", 0)
}

func TestSSEWarnsOfATaskThatIsLeft(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	m.run("call", "--as-task", "work", "-s", (&sseFront{server: s, endpoint: "/message"}).start()).exits(0).says("HTTP+SSE")
}
