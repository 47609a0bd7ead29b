package client

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// LogLevels returns the levels of [Options.LogLevel], least severe first.
func LogLevels() []string {
	return []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
}

// unasked is the union of what a server's requests and notifications carry.
type unasked struct {
	Progress, Total, Message, Level, Data jsonx.View
	Notifications                         taskFilter
	Meta                                  map[string]jsonx.View `json:"_meta"`
}

// receive handles a request or a notification from the server.
func (s *session) receive(f wire.Frame, via *wire.Request) {
	if f.Method == "notifications/tasks" || f.Method == "notifications/tasks/status" {
		s.hub.status(f.Params, f.Method == "notifications/tasks")
		return
	}
	var p unasked
	_ = json.Unmarshal(f.Params, &p) // each case makes do with what could be read
	switch {
	case f.ID != nil:
		s.serve(f, p, via)
	case f.Method == "notifications/cancelled":
		s.hub.settle(questionKey(wire.CancelledID(f)))
	case f.Method == "notifications/subscriptions/acknowledged":
		s.subscriber.acknowledge(p.Meta[metaPrefix+"subscriptionId"], p.Notifications.TaskIDs)
	case f.Method == "notifications/progress":
		text := p.Progress.Text()
		if p.Total != nil {
			text += "/" + p.Total.Text()
		}
		s.client.options.Notify(Notice{Text: strings.TrimSpace(text + " " + p.Message.Text())})
	case f.Method == "notifications/message":
		wanted := slices.Index(LogLevels(), s.client.options.LogLevel)
		if wanted >= 0 && slices.Index(LogLevels(), p.Level.Text()) >= wanted {
			s.client.options.Notify(Notice{Level: p.Level.Text(), Text: p.Data.Text()})
		}
	}
}

// serve holds a question for its task, and answers any other request at once.
func (s *session) serve(f wire.Frame, p unasked, via *wire.Request) {
	reply := wire.Frame{ID: f.ID}
	switch {
	case f.Method == "ping":
		reply.Result = jsonx.View(`{}`)
	case f.Method != elicitMethod:
		reply.Error = jsonx.View(mustMarshal(jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "mcptask does not offer " + f.Method}))
	default:
		owner := readTask(p.Meta[relatedTask]).TaskID.Text()
		if owner == "" && via != nil {
			owner = via.Owner
		}
		if owner != "" || s.unattended.Load() == 0 || s.hub.size() > 0 {
			q := question{ID: json.RawMessage(f.ID), Params: json.RawMessage(f.Params)}
			if stray := s.client.options.Stray; !s.hub.hold(owner, q) && stray != nil {
				s.client.spawn(func() {
					stray(Handle{ID: owner, Kind: KindTask, Resume: bookmark{Session: s.id, Questions: []question{q}}.String()})
				})
			}
			return
		}
		reply.Result = jsonx.View(mustMarshal(Response{Action: Cancel}))
	}
	s.client.spawn(func() { _ = s.tell(s.client.life, reply) }) // if it is lost, the server's own timeout applies
}
