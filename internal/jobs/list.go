package jobs

import (
	"context"
	"slices"
)

// Listed is one job of the server's list. Its Look has no Result.
type Listed struct {
	ID   string
	Look Look
}

const maxPages = 1000

// List returns the jobs on all pages of the server's list.
func (s *Server) List(ctx context.Context, call Caller) ([]Listed, error) {
	d, err := s.sole()
	if err != nil {
		return nil, err
	}
	if d.List == nil {
		return nil, unfollowable(nil, `the server has no tool that lists its jobs; name one under "list" in a profile`)
	}
	var all []Listed
	var cursor any
	cursors, ids := map[string]bool{"": true}, map[string]bool{}
	for range maxPages {
		rows, next, err := d.page(ctx, call, cursor)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if job := d.readRow(ctx, row); job.ID != "" && !ids[job.ID] {
				all, ids[job.ID] = append(all, job), true
			}
		}
		if cursors[scalar(next)] {
			return all, nil
		}
		cursor, cursors[scalar(next)] = next, true
	}
	return nil, unfollowable(nil, "the server's list of jobs has more than %d pages", maxPages)
}

func (d *driver) page(ctx context.Context, call Caller, cursor any) (rows []any, next any, err error) {
	l, t, v := d.List, d.tools.find(d.List.Tool), vars{cursor: cursor}
	args, err := evalArguments(ctx, l.Arguments, t, nil, v)
	if err != nil {
		return nil, nil, badField(ctx, nil, "list.arguments", err)
	}
	if cursor != nil && !l.Arguments.given() {
		args[cursorArg(t)] = cursor
	}
	r, err := send(ctx, call, "list", t, args, false)
	if err != nil {
		return nil, nil, err
	}
	if r.isError {
		return nil, nil, refusal(r)
	}

	rows, next, found := findRows(r)
	if l.Items.given() {
		if rows, err = l.Items.values(ctx, r.input(), v, len(r.raw)); err != nil {
			return nil, nil, badField(ctx, r, "list.items", err)
		}
	} else if !found {
		return nil, nil, unfollowable(r, `the reply of %s is no list; say where the jobs are under "list.items" in a profile`, t.Name)
	}
	if l.Next.given() {
		if next, err = l.Next.value(ctx, r.input(), v); err != nil {
			return nil, nil, badField(ctx, r, "list.next", err)
		}
	}
	return rows, next, nil
}

func cursorArg(t *tool) string {
	for _, name := range []string{"cursor", "next_token", "page_token", "next_cursor", "after"} {
		if p, ok := t.param(name); ok {
			return p.name
		}
	}
	return "cursor"
}

// findRows returns the outermost list of objects in a reply, and the cursor beside it.
func findRows(r *reply) (rows []any, next any, found bool) {
	if rows, ok := r.json.([]any); ok {
		return rows, nil, true
	}
	for _, l := range r.levels(nil) {
		if next == nil {
			next = member(l.object, "nextcursor", "nexttoken", "nextpagetoken")
		}
		for _, key := range keys(l.object) {
			list, ok := l.object[key].([]any)
			if ok && len(rows) == 0 && !slices.ContainsFunc(list, notObject) {
				rows, found = list, true
			}
		}
	}
	return rows, next, found
}

func notObject(v any) bool {
	_, ok := v.(map[string]any)
	return !ok
}

// readRow reads a row by the general rules and the profile's words, since rows
// seldom have the shape of a status reply.
func (d *driver) readRow(ctx context.Context, row any) Listed {
	r := &reply{json: row}
	poll, param := d.idParam()
	id, _ := findID(r, poll, param)
	got := d.readState(r, &subject{id, poll.nouns()}, ofJob)
	look := Look{Word: got.word}
	switch got.meaning {
	case succeeded:
		look.Status = Completed
	case failed, errored, expired, cancelled:
		look = (&Job{id: id, driver: d}).ending(ctx, r, got)
	}
	return Listed{id, look}
}
