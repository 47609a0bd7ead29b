//go:build unix

package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

func TestGatewayEchoesOfASecretAreMasked(t *testing.T) {
	const key = "k3y/0f+the=user&0123456789"
	each(t, map[string]func(r *request){
		"in a query": func(r *request) { r.HTTP(502, "no route to /mcp?api_key="+url.QueryEscape(key)) },
		"cut by us":  func(r *request) { r.HTTP(502, strings.Repeat(".", 185)+key) },
		"cut by it":  func(r *request) { r.HTTP(502, "the key "+key[:20]+"... is bad") },
		"in base64":  func(r *request) { r.HTTP(502, base64.StdEncoding.EncodeToString([]byte(key))) },
		"in a task's status": func(r *request) {
			r.Respond(object{"resultType": "task", "taskId": "t", "status": "failed", "statusMessage": "bad " + key, "error": object{"message": key}}, nil)
		},
		"in an error's data": func(r *request) {
			r.Respond(nil, &mcptest.Error{Code: -32000, Message: "bad " + key, Data: object{"url": "/mcp?api_key=" + url.QueryEscape(key)}})
		},
	}, func(t *testing.T, echo func(*request)) {
		s, m := setup(t, modern)
		s.On("echo", echo)
		m = m.on(s.URL + "?api_key=" + url.QueryEscape(key))
		call, list := m.run(words("call echo --key k --trace -")...).says("***"), m.run("list")
		seen := call.stdout + call.stderr + list.stdout + list.stderr
		must(t, filepath.WalkDir(m.path("state/journal"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				seen += m.read(path)
			}
			return err
		}))
		for _, form := range []string{key, url.QueryEscape(key), base64.StdEncoding.EncodeToString([]byte(key))} {
			if strings.Contains(seen, form[:10]) {
				t.Errorf("%s is in:\n%s", form[:10], seen)
			}
		}
	})
}

func TestGatewayLeavesASecretInAResult(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	m.with("MCPTASK_TOKEN", secret).run("call", "echo", "a="+secret).ends(0).has(`{"data":{"arguments":{"a":%q}}}`, secret)
}

func TestGatewayRedirectToASignInPage(t *testing.T) {
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
	each(t, map[string]struct {
		status    int
		elsewhere bool
	}{"302": {302, true}, "303": {303, true}, "307": {307, true}, "302 here": {302, false}, "307 here": {307, false}},
		func(t *testing.T, c struct {
			status    int
			elsewhere bool
		}) {
			s, m := setup(t, modern)
			host := s
			if c.elsewhere {
				host = mcptest.Start(t, modern)
			}
			login := host.Route("/login", page)
			s.On("*", mcptest.Status(c.status, "", "Location", login+"?state=private"))
			m.run("call", "echo").exits(exitAuth).says(login).hides("private")
		})
}

func TestGatewayRefusalLeavesTheKeyFree(t *testing.T) {
	each(t, map[string]struct {
		refuse handler
		exit   int
	}{
		"413":     {mcptest.Status(413, "<html>Too large</html>"), exitFailed},
		"431":     {mcptest.Status(431, "<html>Too large</html>"), exitFailed},
		"sign-in": {mcptest.Status(302, "", "Location", "/login"), exitAuth},
	}, func(t *testing.T, c struct {
		refuse handler
		exit   int
	}) {
		s, m := setup(t, modern)
		s.On("work", mcptest.First(1, c.refuse))
		m.run(words("call work --key k")...).exits(c.exit)
		m.run(words("call work --key k")...).ends(0)
		only(t, s)
	})
}

// balancer sends a request to the replica that its cookie names, and else to each in turn.
// Like a cloud's, it sets a new value with each response.
func balancer(t *testing.T, replicas ...*server) string {
	var turn, serial atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var chosen int
		if cookie, err := r.Cookie("route"); err == nil {
			chosen = int(cookie.Value[0] - '0')
		} else {
			chosen = int(turn.Add(1)) % len(replicas)
		}
		http.SetCookie(w, &http.Cookie{Name: "route", Value: fmt.Sprint(chosen, "-", serial.Add(1))})
		replicas[chosen].ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	return front.URL + "/mcp"
}

func TestGatewayCookieLeadsBackToTheReplica(t *testing.T) {
	each(t, styles, func(t *testing.T, c config) {
		a, m := setup(t, c)
		b := mcptest.Start(t, c)
		m = m.on(balancer(t, a, b))
		var records []string
		for len(a.Submissions()) == 0 || len(b.Submissions()) == 0 {
			if len(records) == 10 {
				t.Fatal("one replica has got all the work")
			}
			records = append(records, m.run("call", "--as-task", "work").exits(0).stdout)
		}
		elsewhere := newMachine(t).on(m.env["MCPTASK_SERVER"])
		elsewhere.fed(strings.Join(records, "")).run("wait", "-").exits(0).count(len(records))
		m.run("wait", m.submit("work")).ends(0)
	})
}

func TestGatewayCookieGoesToNoOtherOrigin(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	record := m.on(balancer(t, s)).run("call", "--as-task", "work").exits(0).record()
	record.fields["server"] = s.URL
	newMachine(t).on(s.URL).fed(record.line()).run("wait", "-").ends(0)
	for _, r := range s.Requests("tasks/get") {
		if cookie := r.Header.Get("Cookie"); cookie != "" {
			t.Errorf("the other origin got the cookie %s", cookie)
		}
	}
}

// Only a call that is under way when the first closing shows may be lost.
func TestGatewayClosesEachConnectionSilently(t *testing.T) {
	t.Parallel()
	const rows, concurrency = 200, 4
	s, m := setup(t, modern)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		s.ServeHTTP(reply, r)
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 %d X\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
			reply.Code, cmp.Or(reply.Header().Get("Content-Type"), "text/plain"), reply.Body.Len(), reply.Body)
		_, _ = io.CopyN(io.Discard, conn, 1) // It closes at the worst moment, as the next request comes.
	}))
	defer front.Close()
	out := m.fed(strings.Repeat("{}\n", rows)).run("batch", "-", "--tool", "echo", "--concurrency", fmt.Sprint(concurrency), "-s", front.URL)
	done := strings.Count(out.stdout, `"ok":true`)
	if done < rows-concurrency || len(s.Submissions()) != done {
		t.Errorf("%d of %d rows succeeded, and the server ran %d", done, rows, len(s.Submissions()))
	}
}
