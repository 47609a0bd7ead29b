package demo

import "sync/atomic"

const legacyVersion = "2025-11-25"

// session is one legacy client: a stdio connection, or an Mcp-Session-Id.
type session struct {
	stream atomic.Pointer[mailbox[message]] // standard output, or the open GET stream
	logs   atomic.Bool                      // whether the client asked for info messages
}

// push sends a notification outside any request. With no stream open it is dropped.
func (s *session) push(method string, params any) {
	if stream := s.stream.Load(); stream != nil {
		stream.put(notification(method, params))
	}
}

func initializeResult(capabilities object) object {
	return object{"protocolVersion": legacyVersion, "capabilities": capabilities, "serverInfo": serverInfo}
}
