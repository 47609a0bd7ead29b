package servers

import (
	"errors"
	"fmt"
	"slices"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/keeper"
	"mcptask/internal/lifecycle"
)

// Locate finds the work that the records name, each once. A record with no
// server is a bare id, or a bare key. Work of which nothing is known is taken to
// be of the given kind, which may be empty.
//
// Work is on the server that its record names; else on the given server, if the
// journal has it there; else where the journal has it; else on the given server.
// A bare job id is always on the given server, if there is one.
func (p *Pool) Locate(records []*lifecycle.Record, kind client.Kind) ([]lifecycle.Target, error) {
	records = distinct(records)
	targets := make([]lifecycle.Target, len(records))
	for i, r := range records {
		var err error
		if kind == client.KindJob && r.Server.Display == "" && p.given != nil {
			targets[i], err = p.onGiven(r) // job ids are often small numbers, which any server may have
		} else {
			targets[i], err = p.locate(r)
		}
		if err != nil {
			return nil, err
		}
	}
	// With -s, work is elsewhere only if some other work shows that -s was meant for that.
	if p.Explicit && !slices.ContainsFunc(targets, func(t lifecycle.Target) bool { return t.Entry.Server.Folder == p.GivenFolder() }) {
		for i, r := range records {
			if targets[i].Stored && r.Server.Display != "" {
				continue // the record and the journal agree
			}
			var err error
			if targets[i], err = p.onGiven(r); err != nil {
				return nil, err
			}
		}
	}

	p.trusted = onlyOrigin(targets)
	for i := range targets {
		t := &targets[i]
		t.Server = p.serverOf(t.Entry)
		if t.Entry.Kind == "" {
			t.Entry.Kind = kind
		}
	}
	return targets, nil
}

// distinct keeps the last of the records for one piece of work, as --events prints several.
func distinct(records []*lifecycle.Record) []*lifecycle.Record {
	type name struct{ server, id string }
	seen := make(map[name]int, len(records))
	kept := records[:0]
	for _, r := range records {
		if i, again := seen[name{r.Server.Display, r.ID}]; again && r.ID != "" && !kept[i].Final() && r.MayBe(&kept[i].Entry) {
			kept[i] = r
			continue
		}
		seen[name{r.Server.Display, r.ID}] = len(kept)
		kept = append(kept, r)
	}
	return kept
}

// onlyOrigin returns the folder of the one server that the journal has for the
// targets, if there is just one and the user once named it.
func onlyOrigin(targets []lifecycle.Target) (folder string) {
	for _, t := range targets {
		switch origin := t.Entry.Server; {
		case !t.Stored || origin.FromRecord:
		case folder != "" && folder != origin.Folder:
			return ""
		default:
			folder = origin.Folder
		}
	}
	return folder
}

func refOf(r *lifecycle.Record) journal.Ref {
	if r.ID == "" {
		return journal.Ref{Key: r.Key}
	}
	return journal.Ref{ID: r.ID}
}

func (p *Pool) locate(r *lifecycle.Record) (lifecycle.Target, error) {
	name := r.Server.Display
	origin, known := p.recordOrigin(name)
	switch {
	case r.Final():
		return unstored(r, origin), nil
	case known && origin.Folder == p.GivenFolder():
		return p.onGiven(r)
	case known:
		return p.in(origin, r)
	}
	folders, err := p.holders(refOf(r))
	if err != nil && name == "" {
		return lifecycle.Target{}, err
	}
	for _, folder := range folders {
		if folder == p.GivenFolder() {
			return p.onGiven(r)
		}
		t, err := p.in(&journal.Server{Folder: folder}, r)
		if err != nil || t.Stored && (name == "" || name == t.Entry.Server.Display) {
			return t, err
		}
	}
	if name != "" && (p.given == nil || name != p.given.Display && keeper.IsSession(r.Session())) {
		return unstored(r, origin), nil
	}
	return p.onGiven(r)
}

// holders returns the journal's folders that have work by that name: the given
// server's, if it is one of them. More than one is also an error.
func (p *Pool) holders(ref journal.Ref) ([]string, error) {
	if given := p.GivenFolder(); given != "" && p.Journal.Has(given, ref) {
		return []string{given}, nil
	}
	folders, err := p.Journal.Find(ref)
	switch {
	case err != nil:
		p.Warn(fmt.Sprintf("the journal cannot be read: %v", err))
	case len(folders) > 1 && p.Explicit:
		return nil, nil
	case len(folders) > 1:
		return folders, fmt.Errorf("the journal has %s on %d servers; say which server with -s", ref, len(folders))
	}
	return folders, nil
}

func (p *Pool) onGiven(r *lifecycle.Record) (lifecycle.Target, error) {
	if p.given == nil {
		if r.ID == "" {
			return lifecycle.Target{}, notInJournal(r)
		}
		return lifecycle.Target{}, fmt.Errorf("%s is not in the journal; give its server with -s", r.ID)
	}
	origin := p.open(*p.given).Origin
	if r.Final() {
		return unstored(r, origin), nil
	}
	return p.in(origin, r)
}

// in returns the work as the journal has it for one server, or else as the record does.
func (p *Pool) in(origin *journal.Server, r *lifecycle.Record) (lifecycle.Target, error) {
	e, err := p.Journal.Get(origin.Folder, refOf(r))
	unreadable, _ := errors.AsType[*journal.UnreadableError](err)
	switch {
	case e != nil && r.MayBe(e):
		t := unstored(r, origin)
		t.Entry, t.Stored = e, true
		return t, nil
	case err != nil && (r.ID == "" || r.Kind == client.KindCall || unreadable.Newer || origin.Display == ""):
		return lifecycle.Target{}, err
	case err != nil:
		p.Warn(fmt.Sprintf("%v; asking the server instead", err))
	case r.ID == "":
		return lifecycle.Target{}, notInJournal(r)
	}
	return unstored(r, origin), nil
}

func notInJournal(r *lifecycle.Record) error {
	return lifecycle.Errorf(client.NotFound, "%s is not in the journal", refOf(r))
}

func unstored(r *lifecycle.Record, origin *journal.Server) lifecycle.Target {
	t := lifecycle.Target{Entry: new(r.Entry)}
	if r.Resume != "" || r.Line > 0 || r.Final() {
		t.Record = r // it has more to say than the entry
	}
	t.Entry.Server = origin
	return t
}
