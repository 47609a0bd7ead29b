package jobs

import (
	"context"
	"fmt"
	"slices"

	"mcptask/internal/jobs/infer"
	"mcptask/internal/jobs/profile"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
	"mcptask/internal/jobs/tools"
)

// A List is the server's jobs.
type List struct {
	Jobs    []Listed
	Warning string // why there may be more, or ""
}

// Listed is one job of the server's list. Its Look has no Result.
type Listed struct {
	ID   string
	Look Look
}

const maxPages = 1000

// A page is one reply of the list tool.
type page struct {
	rows []any
	next any
	full bool // it has as many rows as the tool would give
}

// List returns the jobs on all pages of the server's list.
func (s *Server) List(ctx context.Context, call Caller) (List, error) {
	k, err := s.sole()
	if err != nil {
		return List{}, err
	}
	if k.List == nil {
		return List{}, unfollowable(nil, `the server has no tool that lists its jobs; name one under "list" in a profile`)
	}
	var list List
	var cursor any
	cursors, ids, poller := map[string]bool{"": true}, map[string]bool{}, k.poller()
	for range maxPages {
		p, err := k.page(ctx, call, cursor)
		if err != nil {
			return List{}, err
		}
		for _, row := range p.rows {
			job := k.readRow(ctx, poller, row)
			if job.ID != "" && !ids[job.ID] {
				list.Jobs, ids[job.ID] = append(list.Jobs, job), true
			}
		}
		if p.full && p.next == nil && cursor == nil {
			list.Warning = fmt.Sprintf("%s gave %d jobs and no way to ask for more, so the list may be incomplete", k.List.Tool, len(p.rows))
		}
		if cursors[reply.Scalar(p.next)] {
			return list, nil
		}
		cursor, cursors[reply.Scalar(p.next)] = p.next, true
	}
	return List{}, unfollowable(nil, "the server's list of jobs has more than %d pages", maxPages)
}

func (k *kind) page(ctx context.Context, call Caller, cursor any) (page, error) {
	l, t, v := k.List, k.server.tools.Find(k.List.Tool), profile.Vars{Cursor: cursor}
	values, err := l.Arguments.Object(ctx, nil, v)
	if err != nil {
		return page{}, badField(ctx, nil, "list.arguments", err)
	}
	req := &request{path: "list", tool: t, args: t.Convert(values)}
	if cursor != nil && !l.Arguments.Given() {
		req.args[cursorArgument(t)] = cursor
	}
	sizeName, largest := t.PageSize()
	if largest > 0 && req.args[sizeName] == nil {
		req.args[sizeName] = largest
	}
	r, err := req.send(ctx, call, false)
	if err != nil {
		return page{}, err
	}
	fault := k.failure(ctx, r, v)
	if fault != nil {
		return page{}, fault
	}
	p, err := k.readPage(ctx, r, v)
	size, asked := reply.Number(req.args[sizeName])
	// Without a stated limit, a round number of rows is likely a default one.
	p.full = asked && len(p.rows) >= int(size) || !asked && sizeName != "" && len(p.rows) > 0 && len(p.rows)%5 == 0
	return p, err
}

func (k *kind) readPage(ctx context.Context, r *reply.Reply, v profile.Vars) (page, error) {
	l := k.List
	p, found := findRows(r)
	if !found && !l.Items.Given() {
		return page{}, unfollowable(r, `the reply of %s is no list; say where the jobs are under "list.items" in a profile`, l.Tool)
	}
	var err error
	if l.Items.Given() {
		p.rows, err = l.Items.Values(ctx, r.Input(), v, len(r.Raw))
	}
	if err != nil {
		return page{}, badField(ctx, r, "list.items", err)
	}
	if l.Next.Given() {
		p.next, err = l.Next.Value(ctx, r.Input(), v)
	}
	if err != nil {
		return page{}, badField(ctx, r, "list.next", err)
	}
	return p, nil
}

func cursorArgument(t *tools.Tool) string {
	for _, name := range []string{"cursor", "next_token", "page_token", "next_cursor", "after"} {
		p, ok := t.Param(name)
		if ok {
			return p.Name
		}
	}
	return "cursor"
}

// findRows returns the outermost list of objects in a reply, and the cursor beside it.
func findRows(r *reply.Reply) (p page, found bool) {
	if rows, ok := r.JSON.([]any); ok {
		return page{rows: rows}, true
	}
	for _, o := range r.Objects(reply.Job{}) {
		if p.next == nil {
			p.next = reply.Member(o.Members, "nextcursor", "nexttoken", "nextpagetoken")
		}
		for _, key := range reply.Keys(o.Members) {
			list, ok := o.Members[key].([]any)
			if ok && len(p.rows) == 0 && !slices.ContainsFunc(list, notObject) {
				p.rows, found = list, true
			}
		}
	}
	return p, found
}

func notObject(v any) bool {
	_, ok := v.(map[string]any)
	return !ok
}

// readRow has inference place a row's id and status, since rows seldom have the shape of a poll's reply.
func (k *kind) readRow(ctx context.Context, poller infer.Poller, row any) Listed {
	r := &reply.Reply{JSON: row}
	j := &Job{id: poller.FindID(r), kind: k, learned: learned{Voice: ofJob}}
	got, _ := j.read(ctx, r, poller.Tool, nil) // Only a profile's own "state" can fail.
	look := Look{Word: got.Word}
	switch {
	case got.Meaning == status.Succeeded:
		look.Status = Completed
	case got.Meaning.IsBad(), got.Meaning == status.TimedOut:
		look = j.ending(ctx, r, got.Reading)
		look.Result = nil
	}
	return Listed{j.id, look}
}
