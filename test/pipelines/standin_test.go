//go:build interop && linux

package pipelines

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A reply is one answer of a service's REST API.
type reply struct {
	status int
	body   string
}

func ok(body string) reply { return reply{http.StatusOK, body} }

// A script has the replies to each "METHOD /path", in order.
type script map[string][]reply

// startStandIn plays a service on loopback, and returns its URL. A GET's last reply is repeated,
// but each reply to a POST is for one request. Any other request fails the test, as does a reply
// that was never asked for: so a second submission shows, and so does a wait that ended early.
func startStandIn(t *testing.T, replies script) string {
	var mu sync.Mutex
	asked := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		route := r.Method + " " + r.URL.Path
		next := asked[route]
		asked[route]++
		if r.Method == http.MethodGet {
			next = min(next, len(replies[route])-1)
		}
		if next < 0 || next >= len(replies[route]) {
			t.Errorf("the service got an unexpected %s", route)
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(replies[route][next].status)
		_, _ = io.WriteString(w, replies[route][next].body) // the server may have been stopped
	}))
	t.Cleanup(func() {
		server.Close()
		for route, all := range replies {
			if asked[route] < len(all) {
				t.Errorf("the service got %d of %s, want %d", asked[route], route, len(all))
			}
		}
	})
	return server.URL
}

// inStatuses returns one reply for each of the words, put in place of STATUS in the template.
func inStatuses(template, words string) []reply {
	var replies []reply
	for word := range strings.FieldsSeq(words) {
		replies = append(replies, ok(strings.ReplaceAll(template, "STATUS", word)))
	}
	return replies
}
