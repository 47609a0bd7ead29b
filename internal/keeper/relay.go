package keeper

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// A relay makes many peers look like one client to the server. Frames pass
// unchanged: peers pick their request ids at random.
type relay struct {
	fromServer io.Reader
	toServer   outbox

	mu          sync.Mutex
	peers       map[*outbox]bool
	requests    map[string]*request // by id
	questions   []*question         // the server's requests that have no reply yet
	initialized jsonx.View          // the result of initialize
	greeted     bool                // with notifications/initialized
	lastWord    []byte              // set once the server has ended
}

type request struct {
	method string
	task   string  // of tasks/result
	peer   *outbox // nil once it has left
	orphan bool    // its first peer has left, so its reply is kept for whoever asks
	reply  []byte
}

func newRelay(server io.ReadWriter) *relay {
	return &relay{fromServer: server, toServer: outbox{w: server}, peers: map[*outbox]bool{}, requests: map[string]*request{}}
}

func (r *relay) hasEnded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastWord != nil
}

// serve relays for one peer until it leaves. Frames for the keeper go to own.
func (r *relay) serve(conn io.ReadWriter, want byte, own func(wire.Frame)) {
	peer := &outbox{w: conn}
	r.attach(peer, want)
	defer r.detach(peer)
	_ = wire.ReadFrames(conn, func(f wire.Frame, line []byte) error {
		if f.ID == nil && strings.HasPrefix(f.Method, "keeper/") {
			own(f)
		} else if r.fromPeer(peer, want, f) {
			r.toServer.send(line)
		}
		return nil
	})
}

func (r *relay) attach(peer *outbox, want byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.peers[peer] = true
	switch {
	case r.lastWord != nil:
		peer.send(r.lastWord)
	case want != wantsToStart:
		for _, q := range r.questions {
			if len(q.askers) == 0 {
				peer.send(q.line)
			}
		}
	}
}

func (r *relay) detach(peer *outbox) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.peers, peer)
	for id, req := range r.requests {
		if req.peer != peer {
			continue
		}
		if req.peer, req.orphan = nil, true; req.method != "tools/call" && req.method != "tasks/result" {
			delete(r.requests, id)
		}
		if req.method == "subscriptions/listen" {
			r.toServer.send(encode(wire.Cancellation(jsonx.View(id))))
		}
	}
}

// fromPeer reports whether the frame is to go on to the server.
func (r *relay) fromPeer(peer *outbox, want byte, f wire.Frame) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := f.ID.Text()
	switch {
	case f.Method == "":
		return r.settle(f.ID, peer)
	case f.Method == "notifications/initialized":
		first := !r.greeted
		r.greeted = true
		return first
	case f.Method == "notifications/cancelled":
		delete(r.requests, wire.CancelledID(f).Text())
		return true
	case f.ID == nil:
		return true
	case f.Method == wire.AwaitMethod && r.requests[id] != nil:
		r.requests[id].peer = peer
		r.repeatQuestions(r.requests[id])
		r.deliver(id)
	case f.Method == "tasks/result" && r.keptResult(f) != nil:
		peer.send(encode(wire.Frame{ID: f.ID, Result: r.keptResult(f)}))
	case f.Method == "initialize" && r.initialized != nil:
		peer.send(encode(wire.Frame{ID: f.ID, Result: r.initialized}))
	case f.Method == wire.AwaitMethod,
		// The server stays in the era in which it was opened.
		f.Method == "server/discover" && r.initialized != nil,
		f.Method == "initialize" && want != startedIt:
		refusal, _ := jsonx.Marshal(jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"})
		peer.send(encode(wire.Frame{ID: f.ID, Error: refusal}))
	default:
		r.requests[id] = &request{method: f.Method, task: resultTask(f), peer: peer}
		return true
	}
	return false
}

// resultTask is the task whose result the frame asks for, if it does.
func resultTask(f wire.Frame) string {
	var params struct{ TaskID string }
	if f.Method == "tasks/result" {
		_ = json.Unmarshal(f.Params, &params) // the server will refuse what cannot be read
	}
	return params.TaskID
}

// keptResult returns a task's result that came after its peer had left. A server
// may give it only once.
func (r *relay) keptResult(f wire.Frame) jsonx.View {
	task := resultTask(f)
	for _, req := range r.requests {
		if req.task == task && req.method == f.Method && req.reply != nil {
			if reply, _ := wire.Decode(req.reply); reply.Result != nil {
				return reply.Result
			}
		}
	}
	return nil
}

// readServer relays what the server says until it ends, and then tells every peer why.
func (r *relay) readServer() {
	err := wire.ReadFrames(r.fromServer, func(f wire.Frame, line []byte) error {
		r.route(f, line)
		return nil
	})
	reason, _ := jsonx.Marshal(err.Error())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastWord = encode(wire.Frame{Method: wire.ExitMethod, Params: reason})
	for peer := range r.peers {
		peer.send(r.lastWord)
	}
}

func (r *relay) route(f wire.Frame, line []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := f.ID.Text()
	switch {
	case f.Method == "" && f.ID != nil:
		if req := r.requests[id]; req != nil {
			if req.reply = line; req.method == "initialize" {
				r.initialized = f.Result
			}
			r.deliver(id)
			r.acquit(req)
		}
	case f.Method == "ping" && f.ID != nil:
		r.toServer.send(encode(wire.Frame{ID: f.ID, Result: jsonx.View(`{}`)}))
	case f.ID != nil:
		r.ask(f, line)
	case f.Method == "notifications/cancelled" && r.settle(wire.CancelledID(f), nil):
	default:
		for peer := range r.peers {
			peer.sendUnlessBehind(line)
		}
	}
}

// deliver passes on the reply to a request, once there are both it and a peer.
func (r *relay) deliver(id string) {
	if req := r.requests[id]; req.peer != nil && req.reply != nil {
		if req.peer.send(req.reply); !req.orphan {
			delete(r.requests, id)
		}
	}
}

// encode is for frames whose parts were read as JSON.
func encode(f wire.Frame) []byte {
	line, _ := f.Encode()
	return line
}
