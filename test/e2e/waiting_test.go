//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

const proxyPage = "<html><body><h1>Please wait</h1></body></html>"

func TestWaitingRidesOutAFaultOnAPoll(t *testing.T) {
	across(t, styles, map[string]handler{
		"408":            mcptest.Status(408, ""),
		"429":            mcptest.Status(429, ""),
		"500":            mcptest.Status(500, ""),
		"503":            mcptest.Status(503, proxyPage),
		"a reset":        mcptest.Drop,
		"a proxy's page": mcptest.Status(200, proxyPage, "Content-Type", "text/html"),
		"cut JSON":       jsonStatus(200, `{"jsonrpc":"2.0","res`),
	}, func(t *testing.T, s *server, m machine, fault handler) {
		onPolls(s, mcptest.First(2, fault))
		m.run("call", "work").ends(0)
		only(t, s)
	})
}

func TestWaitingRidesOutAStall(t *testing.T) {
	across(t, eras, map[string]handler{
		"before the headers": mcptest.Stall,
		"in the body":        func(r *request) { r.Stream(": wait\n"); r.Stall() },
	}, func(t *testing.T, s *server, m machine, stall handler) {
		s.On("tasks/get", mcptest.Script(stall))
		m.run("wait", m.submit("work"), "--request-timeout", "2s").ends(0)
		only(t, s)
	})
}

func TestWaitingHonoursRetryAfter(t *testing.T) {
	across(t, styles, map[string]int{"429": 429, "503": 503}, func(t *testing.T, s *server, m machine, status int) {
		for _, op := range []string{"tasks/get", "jobs_wait"} {
			s.On(op, mcptest.Script(mcptest.Status(status, "", "Retry-After", "2")))
		}
		m.run("call", "work", "--interval", "50ms").ends(0)
		seen := append(s.Requests("tasks/get"), s.Requests("jobs_wait")...)
		if gap := seen[1].Time.Sub(seen[0].Time); gap < 2*time.Second {
			t.Errorf("polled again after %v, though told to wait 2s", gap)
		}
	})
}

func TestWaitingGivesUpAfterRetryForWithTheHandle(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		onPolls(s, mcptest.Status(503, ""))
		id := m.run("call", "work", "--retry-for", "1s").says("retrying for up to 1s").ends(exitUnreachable).id()
		onPolls(s, nil)
		m.run("wait", id).ends(0)
		only(t, s)
	})
}

func TestWaitingAuthFailureKeepsTheHandle(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		onPolls(s, mcptest.Status(401, ""))
		m.run("call", "work").ends(exitAuth).has(`{"id":%q}`, only(t, s).ID)
	})
}

// editTasks changes every task that the server shows, in either era.
func editTasks(s *server, change func(task object)) {
	edit := mcptest.Edit(func(result object) {
		if task, ok := result["task"].(object); ok {
			result = task
		}
		change(result)
	})
	s.On("tools/call", edit)
	s.On("tasks/get", edit)
}

// setField sets a task's field under its modern or its legacy name, whichever it has.
func setField(task object, name string, value any) {
	if _, ok := task[name]; !ok {
		name = strings.TrimSuffix(name, "Ms")
	}
	task[name] = value
}

func TestWaitingOddPollInterval(t *testing.T) {
	across(t, eras, map[string]func(object){
		"zero":          func(task object) { setField(task, "pollIntervalMs", 0) },
		"negative":      func(task object) { setField(task, "pollIntervalMs", -5) },
		"missing":       func(task object) { delete(task, "pollIntervalMs"); delete(task, "pollInterval") },
		"enormous":      func(task object) { setField(task, "pollIntervalMs", int64(math.MaxInt64)) },
		"beyond 64 bit": func(task object) { setField(task, "pollIntervalMs", 1e30) },
	}, func(t *testing.T, s *server, m machine, change func(object)) {
		editTasks(s, change)
		m.run("wait", m.submit("hold"), "--timeout", roomy(1).String()).ends(exitTimeout)
		if n := s.Count("tasks/get"); n > 20*slowdown+5 {
			t.Errorf("%d polls in %v, want no more than one in 50 ms", n, roomy(1))
		}
	})
}

func TestWaitingRereadsThePollInterval(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		s.On("tasks/get", mcptest.Script(mcptest.Edit(func(task object) { setField(task, "pollIntervalMs", 1500) })))
		m.run("call", "work").ends(0)
		seen := s.Requests("tasks/get")
		if gap := seen[1].Time.Sub(seen[0].Time); gap < 1400*time.Millisecond {
			t.Errorf("polled again after %v, though asked for 1.5s", gap)
		}
	})
}

func TestWaitingIntervalOverridesTheServers(t *testing.T) {
	in(t, slowPolling(false), func(t *testing.T, s *server, m machine) {
		m.run("call", "work", "--interval", "50ms").ends(0)
		only(t, s)
	})
}

func TestWaitingToleratesOddFields(t *testing.T) {
	optional := words("statusMessage createdAt lastUpdatedAt ttl ttlMs pollInterval pollIntervalMs")
	setAll := func(value any) func(object) {
		return func(task object) {
			for _, name := range optional {
				task[name] = value
			}
		}
	}
	across(t, eras, map[string]func(object){
		"null":        setAll(nil),
		"wrong types": setAll(true),
		"missing": func(task object) {
			maps.DeleteFunc(task, func(name string, _ any) bool { return slices.Contains(optional, name) })
		},
		"extra": func(task object) { task["content"], task["vendor"] = []any{}, object{"a": 1} },
		"60000.0": func(task object) {
			setField(task, "ttlMs", json.Number("60000.0"))
			setField(task, "pollIntervalMs", json.Number("50.0"))
		},
	}, func(t *testing.T, s *server, m machine, change func(object)) {
		editTasks(s, change)
		m.on("").run("wait", m.submit("work")).ends(0).has(`{"id":%q}`, only(t, s).ID)
	})
}

// Hours cannot pass here, so the task only claims them: the client's clock must not end the wait.
func TestWaitingOnlyTheServerDecidesThatATaskExpired(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		editTasks(s, func(task object) {
			task["createdAt"] = time.Now().Add(-48 * time.Hour).UTC().Format(time.RFC3339)
			setField(task, "ttlMs", 1)
		})
		m.run("call", "work").ends(0)
		only(t, s)
	})
}

func TestWaitingRetryForCountsOnlyAnUnbrokenOutage(t *testing.T) {
	t.Parallel()
	s, m := setup(t, config{Style: mcptest.Modern, Poll: 500 * time.Millisecond})
	s.Add(tool{Name: "work", Looks: 8})
	var n atomic.Int64
	s.On("tasks/get", func(r *request) {
		if n.Add(1)%2 == 1 {
			r.HTTP(503, "")
		} else {
			r.Serve()
		}
	})
	m.run("call", "work", "--retry-for", "3s").ends(0)
}

func TestWaitingFailedTask(t *testing.T) {
	in(t, eras, func(_ *testing.T, _ *server, m machine) {
		m.run("call", "fail").ends(exitFailed).
			has(`{"status":"failed", "error":{"code":-32603, "data":{"step":3}}}`).mentions("the work blew up", "error", "message")
	})
}

func TestWaitingFailedLegacyTaskHasItsResultFetched(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("tasks/get", mcptest.Edit(func(task object) { task["status"] = "failed" }))
	m.run("call", "tool_error").ends(exitFailed).has(`{"status":"failed", "result":{"isError":true}, "data":"the tool says no"}`)
}

func TestWaitingCompletedWithIsError(t *testing.T) {
	in(t, eras, func(_ *testing.T, _ *server, m machine) {
		m.run("call", "tool_error").ends(exitFailed).has(`{"status":"completed", "result":{"isError":true}}`)
	})
}

func TestWaitingTaskIsGone(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		id := m.submit("hold", "--key", "k")
		only(t, s).Expire()
		m.run("wait", id).ends(exitNotFound).has(`{"id":%q, "error":{"message":"*"}}`, id)
		m.run("get", id).ends(exitNotFound)
		m.run("call", "hold", "--key", "k").ends(exitNotFound)
		only(t, s)
	})
}

func TestWaitingUnknownTaskIsAnInternalError(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	onPolls(s, mcptest.Refuse(mcptest.CodeInternal, "Task nope not found"))
	m.run("wait", "nope").ends(exitNotFound)
}

func TestWaitingSessionIsGone(t *testing.T) {
	each(t, map[string]handler{
		"404":                     jsonStatus(404, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`),
		"404 with a string error": jsonStatus(404, `{"error":"Session not found"}`),
		"400":                     jsonStatus(400, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`),
	}, func(t *testing.T, refuse handler) {
		s, m := setup(t, legacy)
		id := m.submit("hold")
		dead := s.Requests("hold")[0].Header.Get("Mcp-Session-Id")
		s.On("*", func(r *request) {
			if r.Header.Get("Mcp-Session-Id") == dead {
				refuse(r)
			} else {
				r.Serve()
			}
		})
		m.run("wait", id).ends(exitNotFound).mentions("session", "error", "message")
		wantRequests(t, s, "initialize", 2)
		only(t, s)
	})
}

func TestWaitingTaskOutlivesItsSession(t *testing.T) {
	in(t, map[string]config{"legacy": {Style: mcptest.Legacy, SharedTasks: true}, "jobs": jobs}, func(t *testing.T, s *server, m machine) {
		id := m.submit("work")
		s.EndSessions()
		m.run("wait", id).ends(0)
		only(t, s)
	})
}

func TestWaitingEndsEarlyAndTheWorkLivesOn(t *testing.T) {
	across(t, styles, earlyEndings, func(t *testing.T, s *server, m machine, tt earlyEnding) {
		o := tt.run(s, m, "")
		id := o.ends(tt.code).has(`{"status":"working"}`).id()
		o.says("mcptask wait", id)
		only(t, s).Finish()
		m.on("").run("wait", id).ends(0)
	})
}

func TestWaitingCancelOnExit(t *testing.T) {
	across(t, styles, earlyEndings, func(t *testing.T, s *server, m machine, tt earlyEnding) {
		tt.run(s, m, "--cancel-on-exit").exits(tt.code).record().has(`{"ok":false}`)
		if status := only(t, s).Status(); status != "cancelled" {
			t.Errorf("the work is %s, want it cancelled", status)
		}
	})
}

type earlyEnding struct {
	signal syscall.Signal // a timeout if zero
	code   int
}

var earlyEndings = map[string]earlyEnding{
	"timeout": {0, exitTimeout},
	"SIGINT":  {syscall.SIGINT, exitSIGINT},
	"SIGTERM": {syscall.SIGTERM, exitSIGTERM},
}

func (e earlyEnding) run(s *server, m machine, flags string) *outcome {
	m.t.Helper()
	if e.signal == 0 {
		return m.run(words("wait --timeout " + roomy(2).String() + " " + flags + " " + m.submit("hold"))...)
	}
	waiting := polled(s)
	return m.start(words("call hold "+flags)...).until("it polls", waiting).signal(e.signal).wait()
}

func TestWaitingOutputCannotBeWritten(t *testing.T) {
	each(t, map[string]func(*testing.T) *os.File{
		"the reader goes away": func(t *testing.T) *os.File {
			r, w, err := os.Pipe()
			must(t, errors.Join(err, r.Close()))
			return w
		},
		"the disk is full": func(t *testing.T) *os.File {
			full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
			if err != nil {
				t.Skip("no /dev/full here")
			}
			return full
		},
	}, func(t *testing.T, open func(*testing.T) *os.File) {
		s, m := setup(t, modern)
		broken := m
		broken.stdout = open(t)
		defer broken.stdout.Close()
		broken.run("call", "work").exits(exitOutput)
		only(t, s).Expire()
		m.run("get", only(t, s).ID).ends(0).has(`{"result":"*"}`)
	})
}
