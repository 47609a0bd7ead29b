package mcptest

import (
	"context"
	"io"
	"net/http"
)

// ServeHTTP serves the endpoint. It is exported so that [Server.Route] can put it at other paths.
func (s *Server) ServeHTTP(w http.ResponseWriter, web *http.Request) {
	r := &Request{Method: web.Method}
	if web.Method == http.MethodPost {
		body, err := io.ReadAll(web.Body)
		if err != nil {
			return // the client died while sending
		}
		if r, err = parseRequest(body); err != nil {
			s.malformed(body, err)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
	}
	ctx, cancel := context.WithCancel(web.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r.Header, r.w, r.ctx = web.Header, w, ctx

	s.mu.Lock()
	r.session = s.sessions[web.Header.Get(sessionHeader)]
	s.mu.Unlock()
	s.dispatch(r)
}

func (s *Server) malformed(frame []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violation(CodeInvalidRequest, "not JSON-RPC (%v): %.200s", err, frame)
}
