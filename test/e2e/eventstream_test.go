//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcptask/internal/mcptest"
)

func TestConnectingEventStreamFraming(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"x","progress":1}}`
	across(t, eras, map[string]string{
		"comments":             ": hello\n:\n\n: again\ndata: REPLY\n\n",
		"empty events":         "id: 1\ndata:\n\nevent: ping\n\n\n\ndata: REPLY\n\n",
		"CR":                   "event: message\rdata: REPLY\r\r",
		"CRLF":                 "event: message\r\ndata: REPLY\r\n\r\n",
		"several lines":        "data: {\ndata:REST\n\n",
		"a byte order mark":    "\ufeffdata: REPLY\n\n",
		"a notification first": "data: " + progress + "\n\ndata: REPLY\n\n",
	}, func(t *testing.T, s *server, m machine, format string) {
		s.On("echo", func(r *request) {
			reply := mcptest.Encode(r.Response(r.Act()))
			text := strings.NewReplacer("REPLY", reply, "REST", reply[1:]).Replace(format)
			for piece := range slices.Chunk([]byte(text), 7) {
				r.Stream(string(piece))
			}
			r.Stall() // left open after the reply
		})
		m.run("call", "echo", "a=b").ends(0).has(`{"data":{"arguments":{"a":"b"}}}`)
		only(t, s)
	})
}

func TestConnectingEventStreamCutMidway(t *testing.T) {
	cut := func(r *request) {
		r.Stream(`data: {"jsonrpc":"2.0","id":`)
		r.Drop()
	}
	in(t, eras, func(t *testing.T, s *server, m machine) {
		s.On("echo", mcptest.AfterActing(cut))
		m.run("call", "echo").ends(exitUnknown)
		only(t, s)

		onPolls(s, mcptest.First(2, cut))
		m.run("call", "work").ends(0)
		wantSubmissions(t, s, 2)
	})
}

func TestConnectingLegacyStreamResumesByLastEventID(t *testing.T) {
	each(t, map[string]handler{"closed": func(*request) {}, "cut": mcptest.Drop}, func(t *testing.T, end handler) {
		s, m := setup(t, legacy)
		var reply atomic.Value
		s.On("echo", func(r *request) {
			reply.Store(mcptest.Encode(r.Response(r.Act())))
			r.Stream("id: event-1\nretry: 50\ndata:\n\n")
			end(r)
		})
		s.On("GET", func(r *request) {
			if r.Header.Get("Last-Event-ID") != "event-1" {
				r.Serve()
				return
			}
			r.Stream(fmt.Sprintf("id: event-2\ndata: %s\n\n", reply.Load()))
		})
		m.run("call", "echo").ends(0)
		only(t, s)
	})
}
