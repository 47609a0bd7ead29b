//go:build unix

package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

const approved = `{"data":{"answers":{"confirm":{"action":"accept", "content":{"approved":true}}}}}`

// asker is one of the ways in which a server asks.
type asker struct {
	config config
	tool   tool
}

var askers = map[string]asker{
	"modern task":       {modern, tool{}},
	"modern call":       {modern, tool{AskOnCall: true}},
	"legacy task":       {legacy, tool{}},
	"legacy GET stream": {config{Style: mcptest.Legacy, AskOnGET: true}, tool{}},
}

// setup starts a server whose tool "ask" puts the questions in this way.
func (a asker) setup(t *testing.T, questions map[string]object) (*server, machine) {
	s, m := setup(t, a.config)
	a.tool.Name, a.tool.Ask = "ask", questions
	s.Add(a.tool)
	if a.config.AskOnGET {
		s.On("ask", afterTheStreamOpens(s))
	}
	return s, m
}

// afterTheStreamOpens holds a call until the GET stream has come. The client waits only a
// moment for that stream, and a question that is asked with none open is lost.
func afterTheStreamOpens(s *server) handler {
	return func(r *request) {
		within(patience, func() bool { return s.Count("GET") > 0 })
		r.Serve()
	}
}

var (
	confirm = map[string]object{"confirm": mcptest.Form("Go ahead?", "approved", "boolean")}
	twoAsks = map[string]object{"confirm": confirm["confirm"], "who": mcptest.Form("Your name?", "name", "string")}
	survey  = map[string]object{"confirm": mcptest.Parse(`{"mode":"form", "message":"Tell us", "requestedSchema":{
		"type": "object", "required": ["approved"],
		"properties": {
			"approved": {"type": "boolean"},
			"code":     {"type": "string"},
			"replicas": {"type": "integer", "minimum": 1, "default": 2}
		}}}`)}
	withDefault = map[string]object{"confirm": mcptest.Parse(`{"message":"Size?", "requestedSchema":{
		"type":"object", "required":["size"], "properties":{"size":{"type":"string", "default":"small"}}}}`)}
)

// wantNoAnswer checks that nothing has been sent in answer to any question.
func wantNoAnswer(t *testing.T, s *server) {
	t.Helper()
	wantRequests(t, s, "tasks/update", 0)
	wantRequests(t, s, "response", 0)
	wantRequests(t, s, "ask", 1)
}

func TestAnsweringFlags(t *testing.T) {
	const (
		yes     = `{"action":"accept","content":{"approved":true}}`
		decline = `{"action":"decline"}`
	)
	cases := map[string]struct {
		questions map[string]object
		flags     []string
		want      string // the response; empty if the question is parked
	}{
		"--answer":             {confirm, words("--answer approved=true"), yes},
		"--answer with JSON":   {confirm, words("--answer approved:=false"), `{"action":"accept","content":{"approved":false}}`},
		"--answers":            {confirm, words("--answers answers.json"), yes},
		"types and defaults":   {survey, words("--answer approved=true --answer code=007,x --answer unasked=1"), `{"content":{"approved":true,"code":"007,x","replicas":2,"unasked":null}}`},
		"--answer-jq":          {confirm, []string{"--answer-jq", `select(.key and .task and .method == "elicitation/create" and .params.message == "Go ahead?") | ` + yes}, yes},
		"--answer-cmd":         {confirm, words("--answer-cmd ./answer.sh"), yes},
		"decline":              {confirm, words("--on-input decline"), decline},
		"cancel":               {confirm, words("--on-input cancel"), `{"action":"cancel"}`},
		"defaults":             {withDefault, words("--on-input defaults"), `{"action":"accept","content":{"size":"small"}}`},
		"--answer before jq":   {confirm, words("--answer-jq " + decline + " --answer approved=true"), yes},
		"jq before a command":  {confirm, words("--answer-cmd ./answer.sh --answer-jq " + decline), decline},
		"falling through all":  {confirm, words("--answer other=1 --answer-jq empty --answer-cmd true --on-input decline"), decline},
		"park":                 {confirm, words("--on-input park"), ""},
		"no default to take":   {confirm, words("--on-input defaults"), ""},
		"defaults not unasked": {withDefault, words("--answer other=1"), ""},
		"a required field out": {survey, words("--answer code=a"), ""},
		"a command that fails": {confirm, words("--answer-cmd false"), ""},
	}
	t.Parallel()
	for kind, a := range askers {
		for name, tt := range cases {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				s, m := a.setup(t, tt.questions)
				m.write("answers.json", `{"approved": true}`)
				m.write("answer.sh", "#!/bin/sh\ngrep -q 'Go ahead?' && echo '"+yes+"'\n")
				o := m.run(append(words("call ask"), tt.flags...)...)
				if tt.want == "" {
					o.ends(exitInput)
					wantNoAnswer(t, s)
					return
				}
				o.ends(0).has(`{"data":{"answers":{"confirm":%s}}}`, tt.want)
				only(t, s)
			})
		}
	}
}

func TestAnsweringNoAnswerParksWithTheQuestion(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		s, m := a.setup(t, confirm)
		o := m.run("call", "ask")
		r := o.ends(exitInput)
		o.says("Go ahead?", "mcptask update", r.id(), "approved")
		questions, _ := r.fields["inputRequests"].(object)
		if len(questions) != 1 {
			o.fatalf("want one question")
		}
		for _, q := range questions {
			wantJSON(t, q.(object), `{"method":"elicitation/create",
				"params":{"message":"Go ahead?", "requestedSchema":{"properties":{"approved":{"type":"boolean"}}}}}`)
		}
		m.run("get", r.id()).exits(0).record().mentions("Go ahead?", "inputRequests")
		m.run("get", r.id(), "--exit-status").ends(exitInput)
		wantNoAnswer(t, s)
	})
}

// The server asks a legacy question once, and fails the test unless the reply has the
// saved request id, the saved session and related-task.
func TestAnsweringParkedQuestionFromAnotherProcess(t *testing.T) {
	ways := map[string]func(m machine, parked record) record{
		"update, then wait": func(m machine, parked record) record {
			m.run("update", parked.id(), "--answer", "approved=true").exits(0)
			return m.run("wait", parked.id()).ends(0)
		},
		"update --wait": func(m machine, parked record) record {
			return m.run("update", parked.id(), "--answer", "approved=true", "--wait").ends(0)
		},
		"wait --answer": func(m machine, parked record) record {
			return m.run("wait", parked.id(), "--answer", "approved=true").ends(0)
		},
		"from the record alone": func(m machine, parked record) record {
			return newMachine(m.t).fed(parked.line()).run("update", "-", "--answer", "approved=true", "--wait").ends(0)
		},
	}
	t.Parallel()
	for kind, a := range askers {
		for name, answer := range ways {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				s, m := a.setup(t, confirm)
				answer(m.on(""), m.run("call", "ask").ends(exitInput)).has(approved)
				only(t, s)
			})
		}
	}
}

func TestAnsweringByRunningTheKeyedCommandAgain(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		s, m := a.setup(t, confirm)
		m.run(words("call ask --key k")...).ends(exitInput)
		m.run(words("call ask --key k --answer approved=true")...).ends(0).has(approved)
		m.run(words("call ask --key k --answer approved=true")...).ends(0).has(`{"replayed":true}`)
		only(t, s)
	})
}

func TestAnsweringDecline(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		_, m := a.setup(t, confirm)
		id := m.run("call", "ask").ends(exitInput).id()
		m.run("update", id, "--decline", "--wait").ends(0).has(`{"data":{"answers":{"confirm":{"action":"decline"}}}}`)
	})
}

func TestAnsweringTwoQuestionsOneAnswer(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		s, m := a.setup(t, twoAsks)
		id := m.run("call", "ask", "--answer", "approved=true").ends(exitInput).mentions("Your name?", "inputRequests").id()
		if a.tool.AskOnCall {
			wantNoAnswer(t, s) // a call is sent again only with all its answers
		} else {
			wantJSON(t, only(t, s).Answers(), `{"confirm":{"action":"accept"}, "who":null}`)
		}
		m.run("update", id, "--answer", "name=Ada", "--wait").ends(0).
			has(approved).has(`{"data":{"answers":{"who":{"content":{"name":"Ada"}}}}}`)
		only(t, s)
	})
}

func TestAnsweringBreaksTheSchema(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		s, m := a.setup(t, survey)
		id := m.run(words("call ask --answer approved=true --answer replicas=0")...).says("replicas").ends(exitInput).id()
		m.run("update", id, "--answer", "approved=perhaps").exits(exitUsage).says("approved")
		m.run("update", id, "--answer-jq", `{action: "accept", content: {approved: "yes"}}`).exits(exitUsage).says("approved")
		wantNoAnswer(t, s)
		m.run("update", id, "--answer", "approved=true", "--wait").ends(0)
	})
}

func TestAnsweringQuestionStillShownIsNotAnsweredTwice(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	var held atomic.Pointer[request]
	s.On("tasks/update", func(r *request) {
		held.Store(r)
		r.Respond(object{"resultType": "complete"}, nil)
	})
	id := m.run("call", "ask").ends(exitInput).id()
	m.run("update", id, "--answer", "approved=true").exits(0)

	before := polls(s)
	p := m.start("wait", id, "--answer", "approved=true").until("it has seen the question again", func() bool { return polls(s) > before+2 })
	_, _ = held.Load().Act()
	p.wait().ends(0).has(approved)
	wantRequests(t, s, "tasks/update", 1)
}

func TestAnsweringManyWaitersAnswerOnce(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		id := m.run("call", "ask").ends(exitInput).id()
		var waiters []*process
		for range 5 {
			waiters = append(waiters, m.start("wait", id, "--answer", "approved=true"))
		}
		for _, p := range waiters {
			p.wait().ends(0)
		}
		if n := s.Count("tasks/update") + s.Count("response"); n != 1 {
			t.Errorf("answered %d times, want once", n)
		}
	})
}

func TestAnsweringIsRetriedThroughAnOutage(t *testing.T) {
	in(t, eras, func(_ *testing.T, s *server, m machine) {
		s.On("tasks/update", mcptest.Script(mcptest.Status(503, "")))
		s.On("response", mcptest.Script(mcptest.Status(503, "")))
		m.run("call", "ask", "--answer", "approved=true").ends(0).has(approved)
	})
}

func TestAnsweringURLIsShownNeverOpened(t *testing.T) {
	each(t, askers, func(t *testing.T, a asker) {
		form := object{"mode": "url", "message": "Sign in", "elicitationId": "e1"}
		s, m := a.setup(t, map[string]object{"confirm": form})
		url := s.Route("/consent", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the URL was opened") }))
		form["url"] = url
		m.run("call", "ask", "--answer", "approved=true", "--on-input", "defaults").says(url).ends(exitInput)
		wantNoAnswer(t, s)
	})
}

func TestAnsweringDuringAPlainLegacyCall(t *testing.T) {
	t.Parallel()
	s, m := asker{legacy, tool{Plain: true}}.setup(t, confirm)
	m.run("call", "ask", "--answer", "approved=true").ends(0).has(approved)
	only(t, s)
}

func TestAnsweringLegacyQuestionWhileTheStatusStaysWorking(t *testing.T) {
	t.Parallel()
	s, m := askers["legacy GET stream"].setup(t, confirm)
	editTasks(s, func(task object) {
		if task["status"] == "input_required" {
			task["status"] = "working"
		}
	})
	m.run("call", "ask", "--answer", "approved=true").ends(0).has(approved)
}

func TestAnsweringCallThatOnlyWantsItsStateBack(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.On("work", mcptest.Script(mcptest.Reply(object{"resultType": "input_required", "requestState": "round-1"})))
	m.run("call", "work").ends(0)
	wantJSON(t, wantRequests(t, s, "work", 2)[1].Params, `{"requestState":"round-1"}`)
}

func TestAnsweringCallWhoseLastRoundIsLost(t *testing.T) {
	t.Parallel()
	s, m := askers["modern call"].setup(t, confirm)
	id := m.run("call", "ask").ends(exitInput).id()
	s.On("ask", mcptest.AfterActing(mcptest.Drop))
	for range 2 {
		m.run("update", id, "--answer", "approved=true").ends(exitUnknown)
	}
	only(t, s)
}
