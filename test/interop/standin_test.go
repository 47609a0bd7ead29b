//go:build interop

package interop

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

const jobID = "0193f6a2-7c1e-4b5d-9a30-5e8d2c4f6b71"

// A paidAPI is the part of a vendor's REST API that one job touches: a POST to
// path creates it, and a GET below path reads it.
type paidAPI struct {
	path                           string
	created, pending, done, failed string
}

// A standIn plays a paidAPI on loopback. Its job is pending for the first polls.
type standIn struct {
	url     string
	creates atomic.Int32
}

func startStandIn(t *testing.T, api paidAPI, pendingPolls int32, ending string) *standIn {
	var (
		s     standIn
		polls atomic.Int32
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var reply string
		switch r.Method + " " + r.URL.Path {
		case "GET " + api.path: // a server may list jobs to check its API key
			reply = `[]`
		case "POST " + api.path:
			s.creates.Add(1)
			reply = api.created
		case "GET " + api.path + "/" + jobID:
			reply = ending
			if polls.Add(1) <= pendingPolls {
				reply = api.pending
			}
		default:
			// This is how a call to any other tool, such as one that deletes, would show.
			t.Errorf("unexpected request to the paid service: %s %s", r.Method, r.URL)
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply) // the server may be stopped in mid-poll
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return &s
}
