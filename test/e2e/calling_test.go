//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"reflect"
	"syscall"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

var typed = tool{Name: "typed", Plain: true, Schema: `{
	"type": "object",
	"$defs": {"ratio": {"type": "number"}},
	"properties": {
		"code":    {"type": "string"},
		"message": {"type": "string"},
		"count":   {"type": "integer", "minimum": 0},
		"ratio":   {"anyOf": [{"type": "number"}, {"type": "null"}]},
		"share":   {"$ref": "#/$defs/ratio"},
		"fast":    {"type": "boolean"},
		"colour":  {"enum": ["red", "green"]},
		"tags":    {"type": "array", "items": {"type": "string"}}
	}
}`}

func TestCallingArgumentsFollowTheSchema(t *testing.T) {
	type conversion struct {
		args []string
		want string
	}
	each(t, map[string]conversion{
		"digits for a string":   {words("code=007"), `{"code":"007"}`},
		"a big integer":         {words("count=9007199254740993"), `{"count":9007199254740993}`},
		"a number under anyOf":  {words("ratio=0.5"), `{"ratio":0.5}`},
		"a number under $ref":   {words("share=0.5"), `{"share":0.5}`},
		"text is not split":     {words("message=@a=b,c"), `{"message":"@a=b,c"}`},
		"text is not trimmed":   {[]string{"message= a b "}, `{"message":" a b "}`},
		"operators in the text": {words("message=a:=b@=c"), `{"message":"a:=b@=c"}`},
		"empty text":            {words("message="), `{"message":""}`},
		"a boolean":             {words("fast=true"), `{"fast":true}`},
		"not in the schema":     {words("other=12"), `{"other":"12"}`},
		"JSON":                  {words(`tags:=["a","b"] other:=12345678901234567890123`), `{"tags":["a","b"],"other":12345678901234567890123}`},
		"a file":                {words("message@=note.txt"), `{"message":"two\nlines\n"}`},
		"--args":                {words(`--args {"code":"a","count":1} count=2`), `{"code":"a","count":2}`},
		"--args from a file":    {words("--args @args.json"), `{"count":9007199254740993}`},
		"--args from input":     {words("--args -"), `{"code":"piped"}`},
		"--no-validate":         {words("colour=blue --no-validate"), `{"colour":"blue"}`},
	}, func(t *testing.T, tt conversion) {
		s, m := setup(t, modern)
		s.Add(typed)
		m.write("note.txt", "two\nlines\n")
		m.write("args.json", `{"count": 9007199254740993}`)
		m.fed(`{"code":"piped"}`).run(append(words("call typed"), tt.args...)...).ends(0).has(`{"data":{"arguments":%s}}`, tt.want)
		if got, want := only(t, s).Arguments, mcptest.Parse(tt.want); !reflect.DeepEqual(got, want) {
			t.Errorf("the server got %v, want %v", got, want)
		}
	})
}

func TestCallingUnknownResultTypeIsNeverASuccess(t *testing.T) {
	each(t, map[string]string{"on the call": "tools/call", "on a poll": "tasks/get"}, func(t *testing.T, op string) {
		s, m := setup(t, modern)
		s.On(op, mcptest.Edit(func(result object) {
			result["resultType"], result["content"] = "deferred", []any{}
		}))
		m.run("call", "work", "--retry-for", "1s").exits(exitUnreachable, exitUnknown).record().has(`{"ok":false}`)
		only(t, s)
	})
}

func TestCallingNetworkRefIsNeverFetched(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	url := s.Route("/schema.json", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the $ref was fetched") }))
	s.Add(tool{Name: "remote", Schema: fmt.Sprintf(`{"type":"object","properties":{"a":{"$ref":%q}}}`, url)})
	m.run("call", "remote", "a=1").ends(0).has(`{"data":{"arguments":{"a":"1"}}}`)
}

func TestCallingToolListOfAnotherTokenIsNeverUsed(t *testing.T) {
	each(t, map[string]func(machine, string, ...string) *outcome{
		"MCPTASK_TOKEN": func(m machine, who string, args ...string) *outcome { return m.with("MCPTASK_TOKEN", who).run(args...) },
		"a header": func(m machine, who string, args ...string) *outcome {
			return m.run(append(args, "-H", "X-Api-Key: "+who)...)
		},
	}, func(t *testing.T, as func(machine, string, ...string) *outcome) {
		s, m := setup(t, config{Style: mcptest.Modern, CacheTTL: time.Hour})
		s.Add(typed)
		as(m, "alice-token", "call", "typed", "code=7").ends(0)
		s.Add(tool{Name: "typed", Schema: `{"type":"object","properties":{"code":{"type":"integer"}}}`})
		as(m, "bob-token", "call", "typed", "code=7").ends(0).has(`{"data":{"arguments":{"code":7}}}`)
	})
}

func TestCallingMisspeltToolGetsASuggestion(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		m.run("call", "worrk").refuses("worrk", "work")
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestCallingNoAnswerAfterTheCallWentOut(t *testing.T) {
	across(t, styles, map[string]handler{
		"the connection drops": mcptest.Drop,
		"500":                  mcptest.Status(500, ""),
		"502":                  mcptest.Status(502, proxyPage),
		"503 with Retry-After": mcptest.Status(503, "", "Retry-After", "0"),
		"504":                  mcptest.Status(504, proxyPage),
		"200 with a page":      mcptest.Status(200, proxyPage, "Content-Type", "text/html"),
		"an empty stream":      func(r *request) { r.Stream(": bye\n\n") },
	}, func(t *testing.T, s *server, m machine, fault handler) {
		s.On("work", mcptest.AfterActing(fault))
		m.run("call", "work").ends(exitUnknown).has(`{"status":"unknown", "tool":"work"}`)
		wantRequests(t, s, "work", 1)
	})
}

func TestCallingStdioServerDiesAfterTheCallWentOut(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		s.On("work", mcptest.AfterActing(mcptest.Drop))
		m.run("call", "work").ends(exitUnknown)
		only(t, s)
		wantNoProcess(t, s)
	})
}

// net/http replays a POST by itself if it has this header.
func TestCallingIdempotencyKeyHeaderCausesNoReplay(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("work", mcptest.AfterActing(mcptest.Drop))
	m.run("call", "work", "-H", "Idempotency-Key: abc").ends(exitUnknown)
	only(t, s)
}

func TestCallingIsRepeatedWhenItProvablyDidNotRun(t *testing.T) {
	type refusal struct {
		config config
		fault  func(*server) handler
	}
	tooMany := func(*server) handler { return mcptest.Status(429, "", "Retry-After", "1") }
	each(t, map[string]refusal{
		"modern 429": {modern, tooMany},
		"legacy 429": {legacy, tooMany},
		"an expired session": {legacy, func(s *server) handler {
			return func(r *request) {
				s.EndSessions()
				r.HTTP(404, "")
			}
		}},
	}, func(t *testing.T, tt refusal) {
		s, m := setup(t, tt.config)
		s.On("work", mcptest.Script(tt.fault(s)))
		m.run("call", "work").ends(0)
		only(t, s)
	})
}

func TestCallingIsRepeatedUnderTheSameIdempotencyKey(t *testing.T) {
	in(t, map[string]config{"modern": modern, "jobs": jobs}, func(t *testing.T, s *server, m machine) {
		s.On("paid", mcptest.Script(mcptest.AfterActing(mcptest.Drop), mcptest.AfterActing(mcptest.Status(502, ""))))
		m.run("call", "paid").ends(0).has(`{"id":%q}`, only(t, s).ID)
	})
}

func TestCallingRefusedByTheServer(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		s.On("work", func(r *request) {
			r.Respond(nil, &mcptest.Error{Code: 4711, Message: "over quota", Data: object{"limit": 5}})
		})
		m.run("call", "work").ends(exitFailed).has(`{"error":{"code":4711, "data":{"limit":5}}}`).mentions("over quota", "error", "message")
		wantRequests(t, s, "work", 1)
	})
}

func TestCallingAsTaskAnsweredWithAPlainResult(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		id := m.run("call", "--as-task", "echo", "a=b").ends(0).has(`{"kind":"call"}`).id()
		for _, command := range []string{"get", "wait"} {
			m.on("").run(command, id).ends(0).has(`{"id":%q, "data":{"arguments":{"a":"b"}}}`, id)
		}
		only(t, s)
	})
}

func TestCallingStandardInputIsReadOnlyWhenAsked(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		r, w, err := os.Pipe()
		must(t, err)
		defer r.Close()
		defer w.Close()
		m.stdin = r
		m.run("call", "work").ends(0)
		m.run("call", "work", "-s", s.Stdio()).ends(0)
		m.run("wait", m.submit("ask")).ends(exitInput)
		m.run("wait").refuses()
	})
}

func TestCallingEndsBeforeThereIsAHandle(t *testing.T) {
	type ending struct {
		flags  string
		signal syscall.Signal
		code   int
	}
	across(t, eras, map[string]ending{
		"timeout": {flags: "--timeout " + roomy(3).String(), code: exitUnknown},
		"SIGINT":  {signal: syscall.SIGINT, code: exitSIGINT},
		"SIGTERM": {signal: syscall.SIGTERM, code: exitSIGTERM},
	}, func(t *testing.T, s *server, m machine, tt ending) {
		s.On("work", mcptest.AfterActing(mcptest.Stall))
		p := m.start(words("call work "+tt.flags)...).until("the call is sent", func() bool { return len(s.Submissions()) > 0 })
		p.signal(tt.signal).wait().ends(tt.code).has(`{"status":"unknown"}`)
		only(t, s)
	})
}

func TestCallingIsNotCutByTheRequestTimeout(t *testing.T) {
	type slow struct {
		config config
		op     string
	}
	each(t, map[string]slow{
		"tools/call":   {modern, "work"},
		"tasks/result": {legacy, "tasks/result"},
		"a long poll":  {jobs, "jobs_wait"},
	}, func(t *testing.T, tt slow) {
		s, m := setup(t, tt.config)
		s.Add(tool{Name: "work"})
		s.On(tt.op, func(r *request) {
			time.Sleep(roomy(2) + time.Second)
			r.Serve()
		})
		m.run("call", "work", "--request-timeout", roomy(2).String()).ends(0)
		wantRequests(t, s, tt.op, 1)
	})
}

func TestCallingLegacyTaskSupport(t *testing.T) {
	each(t, map[string][2]string{
		"required":  {"required", "task"},
		"optional":  {"optional", "task"},
		"forbidden": {"forbidden", "call"},
	}, func(t *testing.T, tt [2]string) {
		s, m := setup(t, legacy)
		s.Add(tool{Name: "t", TaskSupport: tt[0]})
		m.run("call", "t").ends(0).has(`{"kind":%q}`, tt[1])
		wantRequests(t, s, "t", 1)
	})
}

func TestCallingLegacyServerWithoutTheTasksCapability(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("initialize", mcptest.Edit(func(result object) { result["capabilities"] = object{"tools": object{}} }))
	m.run("call", "--as-task", "work").ends(0).has(`{"kind":"call"}`)
	wantJSON(t, wantRequests(t, s, "work", 1)[0].Params, `{"task":null}`)
}

func TestCallingLegacyTTL(t *testing.T) {
	each(t, map[string][2]string{"default": {"", "86400000"}, "given": {"--ttl 90", "90000"}}, func(t *testing.T, tt [2]string) {
		s, m := setup(t, legacy)
		m.submit(words("hold " + tt[0])...)
		wantJSON(t, wantRequests(t, s, "hold", 1)[0].Params, `{"task":{"ttl":`+tt[1]+`}}`)
	})
}
