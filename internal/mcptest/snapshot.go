package mcptest

import (
	"maps"
	"slices"
	"time"
)

// Snapshot is a server's sessions and work, in a form that can be kept as JSON. With it, files
// that a client stored long ago still have a server that knows their work.
type Snapshot struct {
	Sessions []string       `json:"sessions,omitempty"`
	Tasks    []TaskSnapshot `json:"tasks,omitempty"`
}

// TaskSnapshot is one submission in a [Snapshot].
type TaskSnapshot struct {
	ID        string          `json:"id"`
	Tool      string          `json:"tool"`
	Arguments Object          `json:"arguments,omitempty"`
	Session   string          `json:"session,omitempty"`
	Created   time.Time       `json:"created"`
	Status    string          `json:"status"`
	Answers   Object          `json:"answers,omitempty"`
	Asked     map[string]bool `json:"asked,omitempty"`
}

// Snapshot returns the server's sessions and work as they are now.
func (s *Server) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	sessionIDs := map[*session]string{}
	for id, c := range s.sessions {
		sessionIDs[c] = id
	}
	snapshot := Snapshot{Sessions: slices.Sorted(maps.Keys(s.sessions))}
	for _, t := range s.tasks {
		snapshot.Tasks = append(snapshot.Tasks, TaskSnapshot{
			ID: t.ID, Tool: t.tool.Name, Arguments: t.Arguments, Session: sessionIDs[t.owner],
			Created: t.created, Status: t.status, Answers: maps.Clone(t.answers), Asked: maps.Clone(t.asked),
		})
	}
	return snapshot
}

// Restore adds a snapshot's sessions and work. The server must have the tools that they name.
func (s *Server) Restore(snapshot Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range snapshot.Sessions {
		s.sessions[id] = &session{begun: true, ready: true}
	}
	for _, saved := range snapshot.Tasks {
		tool := s.tools[slices.IndexFunc(s.tools, func(t Tool) bool { return t.Name == saved.Tool })]
		t := &Task{
			ID: saved.ID, Arguments: saved.Arguments, server: s, tool: tool, owner: s.sessions[saved.Session],
			created: saved.Created, updated: saved.Created, status: saved.Status,
			answers: Object{}, asked: map[string]bool{},
		}
		maps.Copy(t.answers, saved.Answers)
		maps.Copy(t.asked, saved.Asked)
		s.tasks = append(s.tasks, t)
		s.byID[t.ID] = t
		key := digString(t.Arguments, "idempotency_key")
		if key != "" {
			s.byKey[key] = t
		}
	}
}
