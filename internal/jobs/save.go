package jobs

import (
	"encoding/json"
	"maps"
	"strings"

	"mcptask/internal/jsonx"
)

// saved is the stored form of a job. Records keep it for good, so a change that
// an older program would misread needs a new version.
type saved struct {
	Version int `json:"v"`
	origin
	Kept  map[string]any `json:"kept,omitempty"`
	Voice voice          `json:"voice,omitempty"`
	Ran   bool           `json:"ran,omitempty"`
}

const savedVersion = 1

// An origin says how to get a job's profile again: by name, whole, or by inference.
type origin struct {
	Builtin string   `json:"builtin,omitempty"`
	Profile document `json:"profile,omitempty"`
	Poll    string   `json:"poll,omitempty"`
	IDArg   string   `json:"idArg,omitempty"`
}

// A document is raw JSON that can be part of a map's key.
type document string

func (d document) MarshalJSON() ([]byte, error) { return []byte(d), nil }

func (d *document) UnmarshalJSON(data []byte) error {
	*d = document(data)
	return nil
}

// portable returns the parts of a profile that following a job needs.
func (p *Profile) portable() (document, error) {
	q := *p
	q.When, q.Before = nil, nil
	q.Match, q.Create, q.Defaults, q.IdempotencyArg, q.ID, q.List = nil, nil, nil, "", nil, nil
	data, err := jsonx.Marshal(&q)
	return document(data), err
}

// maxKept bounds one saved value, since records are printed.
const maxKept = 4 << 10

// Save returns what [Server.Resume] needs beside the id. It may change after a Look.
func (j *Job) Save() json.RawMessage {
	j.mu.Lock()
	state := saved{savedVersion, j.driver.origin, maps.Clone(j.kept), j.voice, j.ran}
	j.mu.Unlock()
	maps.DeleteFunc(state.Kept, func(name string, v any) bool {
		data, err := jsonx.Marshal(v)
		return err != nil || len(data) > maxKept || secret(name) || fold(name) == "token"
	})
	data, _ := jsonx.Marshal(state) // each part has been marshalled before
	return data
}

// Resume returns the job that [Job.Save] described. The data may have been
// edited, so it can name only tools that inference would call as well.
func (s *Server) Resume(id string, data json.RawMessage) (*Job, error) {
	if len(data) == 0 || string(data) == "null" {
		return s.Job(id)
	}
	var state saved
	if err := jsonx.Unmarshal(data, &state); err != nil {
		return nil, unfollowable(nil, "what was saved of job %s is damaged: %v", id, err)
	}
	if state.Version != savedVersion {
		return nil, unfollowable(nil, "job %s was saved in format %d, and this mcptask reads format %d", id, state.Version, savedVersion)
	}
	d, err := s.restore(state.origin)
	if err != nil {
		return nil, err
	}
	return &Job{id: id, driver: d, kept: state.Kept, voice: state.Voice, ran: state.Ran}, nil
}

func (s *Server) restore(o origin) (*driver, error) {
	for _, d := range s.known {
		if s.given != nil && d.origin == o {
			return d, nil
		}
	}
	if s.given != nil && (len(s.known) > 0 || o.Poll == "") {
		return s.sole()
	}
	if d, ok := s.drivers.Load(o); ok {
		return d.(*driver), nil
	}
	var d *driver
	var err error
	switch {
	case o.Builtin != "":
		d, err = s.restoreBuiltin(o.Builtin)
	case o.Profile != "":
		d, err = s.restoreProfile(o.Profile)
	case o.Poll != "":
		d, err = s.restoreInferred(o.Poll, o.IDArg)
	default:
		d, err = s.sole()
	}
	if err != nil {
		return nil, err
	}
	s.drivers.Store(o, d)
	return d, nil
}

func (s *Server) restoreBuiltin(name string) (*driver, error) {
	p, ok := Builtin(name)
	if !ok || name == inferOnly {
		return nil, unfollowable(nil, "the job was saved with the profile %q, which this mcptask does not have", name)
	}
	d, err := s.bind(p)
	if err != nil {
		return nil, unfollowable(nil, "the job's profile %q does not fit the server: %v", name, err)
	}
	if p.matches(s.tools) {
		return d, nil
	}
	return d.vetted()
}

func (s *Server) restoreProfile(doc document) (*driver, error) {
	p, err := Parse([]byte(doc))
	if err != nil {
		return nil, unfollowable(nil, "the job's saved profile is damaged: %v", err)
	}
	d, err := s.bind(p)
	if err != nil {
		return nil, unfollowable(nil, "the job's saved profile does not fit the server: %v", err)
	}
	return d.vetted()
}

// vetted returns d if none of its tools might create or destroy.
func (d *driver) vetted() (*driver, error) {
	for _, f := range d.steps() {
		t := d.tools.find(f.value.Tool)
		if !t.harmless() && (t.role() != roleCancel || !strings.HasPrefix(f.path, "cancel")) {
			return nil, unfollowable(nil, "the job's saved profile calls %s, which might change something; give the profile again to allow that", t.Name)
		}
	}
	return d, nil
}

func (s *Server) restoreInferred(poll, idArg string) (*driver, error) {
	if t := s.tools.find(poll); t != nil && t.harmless() {
		if p, ok := t.param(idArg); ok {
			return s.infer(poller{tool: t, id: p}), nil
		}
	}
	return nil, unfollowable(nil, `the job was polled by %s, which is not a safe poll tool of this server; name one under "status" in a profile`, poll)
}
