//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"mcptask/internal/demo"
)

const (
	// A task whose id starts with madeUp needs no submission. Its first look finds
	// it working, so a wait stores its handle; the second finds its result.
	madeUp = "bench-"
	// The tasks of these ids have ended with a result of bigSize bytes.
	bigText, bigRows = "big-text", "big-rows"
	bigSize          = 50_000_000
)

// A server is the modern demo, with made-up tasks beside its own, and counters.
type server struct {
	*httptest.Server
	demo *demo.Server
	seen sync.Map
	// callResult, if set, holds the members of every call's result.
	callResult atomic.Pointer[[]byte]

	requests, open, mostOpen atomic.Int64
}

func startServer() *server {
	s := &server{demo: must(demo.New("modern"))}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.mostOpen.Store(max(s.mostOpen.Load(), s.open.Add(1))) // one goroutine accepts
		case http.StateClosed:
			s.open.Add(-1)
		}
	}
	s.Start()
	s.URL += "/mcp"
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	id := r.Header.Get("Mcp-Name")
	result := s.callResult.Load()
	if result == nil && !strings.HasPrefix(id, madeUp) && id != bigText && id != bigRows {
		s.demo.ServeHTTP(w, r)
		return
	}
	var request struct{ ID json.RawMessage }
	_ = json.Unmarshal(must(io.ReadAll(r.Body)), &request) // with no id, the client fails
	w.Header().Set("Content-Type", "application/json")
	if result != nil {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete",`, request.ID)
		_, _ = w.Write(*result)
		fmt.Fprint(w, "}}")
		return
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","taskId":%q,"ttlMs":3600000,"pollIntervalMs":1000,`+
		`"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z",%s}}`, request.ID, id, s.state(id))
}

func (s *server) state(id string) []byte {
	result := `"content":[{"type":"text","text":"done"}]`
	switch _, seen := s.seen.LoadOrStore(id, true); {
	case id == bigText:
		result = `"content":[{"type":"text","text":"` + strings.Repeat(`one line of a log.\n`, bigSize/20) + `"}]`
	case id == bigRows:
		const row = `{"id":12345,"name":"a row","score":0.5},`
		result = `"content":[],"structuredContent":{"rows":[` + string(bytes.Repeat([]byte(row), bigSize/len(row))) + `{}]}`
	case !seen:
		return []byte(`"status":"working"`)
	}
	return []byte(`"status":"completed","result":{` + result + `}`)
}
