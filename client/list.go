package client

import "context"

// Listed is one piece of work in a server's list. Its state has no result.
type Listed struct {
	Handle Handle
	State  State
}

// List asks the server for its work of the given kind, or if that is empty,
// for its legacy tasks or else its jobs. Most servers show a task only to the
// session that made it, so the sessions of the known handles are asked too.
func (c *Client) List(ctx context.Context, kind Kind, known []Handle) ([]Listed, error) {
	var all []Listed
	seen := map[string]bool{}
	listIn := func(s *session) error {
		listed, err := s.list(ctx, kind)
		for _, work := range listed {
			if !seen[work.Handle.ID] {
				seen[work.Handle.ID] = true
				all = append(all, work)
			}
		}
		return err
	}
	err := c.withSession(ctx, func(s *session) error {
		if kind == "" && s.era == Legacy && s.info.capabilities().Tasks.List != nil {
			kind = KindTask
		}
		return listIn(s)
	})
	if err != nil {
		return nil, err
	}
	asked := map[string]bool{"": true}
	for _, h := range known {
		mark, _ := h.bookmark()
		if asked[mark.Session] || (h.Kind == KindTask) != (kind == KindTask) {
			continue
		}
		asked[mark.Session] = true
		if s, err := c.session(ctx, sessionKey{era: h.Era, id: mark.Session, protocol: mark.Protocol}); err == nil {
			if err := listIn(s); err != nil && !s.lost(err) {
				return nil, err
			}
		}
	}
	return all, nil
}

func (s *session) list(ctx context.Context, kind Kind) ([]Listed, error) {
	if kind == KindTask {
		return s.listTasks(ctx)
	}
	server, err := s.client.jobServer(ctx, s)
	if err != nil {
		return nil, err
	}
	if !server.HasJobs() {
		return nil, errorf(Usage, "the server has no list to ask for: modern tasks have none, and it offers neither tasks/list nor job tools")
	}
	found, err := server.List(ctx, s.callJobTool)
	var listed []Listed
	for _, job := range found {
		job.Look.Result = nil
		listed = append(listed, s.listed(job.ID, KindJob, jobState(job.Look)))
	}
	return listed, jobFault(err)
}

func (s *session) listTasks(ctx context.Context) ([]Listed, error) {
	pages, err := s.pages(ctx, "tasks/list")
	var listed []Listed
	for _, p := range pages {
		for _, raw := range p.Tasks {
			task := readTask(raw)
			listed = append(listed, s.listed(task.TaskID.Text(), KindTask, task.state().explained()))
		}
	}
	return listed, err
}

func (s *session) listed(id string, kind Kind, state State) Listed {
	h := Handle{ID: id, Kind: kind, Era: s.era}
	if !s.negotiated && s.id != "" {
		h.Resume = bookmark{Session: s.id, Protocol: s.info.ProtocolVersion}.String()
	}
	return Listed{Handle: h, State: state}
}
