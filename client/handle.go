package client

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"mcptask/internal/jsonx"
)

// A Kind is the way that a server offers a piece of work.
type Kind string

// The kinds of work.
const (
	KindTask Kind = "task"
	KindJob  Kind = "job"
	KindCall Kind = "call" // a call that has no handle on the server
)

// A Handle is all that another process needs to go on with a piece of work.
// With only an ID, the server is asked what kind of work it offers.
type Handle struct {
	ID     string `json:"id,omitempty"`
	Kind   Kind   `json:"kind,omitempty"`
	Era    Era    `json:"era,omitempty"`
	Resume string `json:"resume,omitempty"` // opaque; may hold a session id and a parked call's arguments
}

// Session names the legacy session or the stdio server instance that holds the
// work, if it is bound to one.
func (h Handle) Session() string {
	mark, _ := h.bookmark()
	return mark.Session
}

const bookmarkVersion = 1

// A bookmark is the content of Handle.Resume. Users store it, so its fields
// may be added to but never changed.
type bookmark struct {
	Version   int             `json:"v"`
	ID        string          `json:"id,omitempty"` // the server's, if the handle has another
	Session   string          `json:"session,omitempty"`
	Protocol  string          `json:"protocol,omitempty"`
	Cursor    string          `json:"cursor,omitempty"` // in the session's GET stream
	NoCancel  bool            `json:"noCancel,omitempty"`
	Questions []question      `json:"questions,omitempty"` // legacy ones, which are sent only once
	Answered  []string        `json:"answered,omitempty"`
	Job       json.RawMessage `json:"job,omitempty"`
	Call      *savedCall      `json:"call,omitempty"`
}

func (b bookmark) String() string {
	b.Version = bookmarkVersion
	data, _ := jsonx.Marshal(b) // its raw parts were all read as JSON
	if string(data) == `{"v":1}` {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

func (h Handle) bookmark() (bookmark, error) {
	var b bookmark
	if h.Resume == "" {
		return b, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(h.Resume)
	switch {
	case errors.Join(err, json.Unmarshal(data, &b)) != nil && b.Version <= bookmarkVersion:
		return bookmark{}, errorf(Usage, "the record's resume field is damaged")
	case b.Version > bookmarkVersion:
		return bookmark{}, errorf(Usage, "the record was written by a newer mcptask; upgrade to go on with it")
	}
	return b, nil
}

// merge adds the questions and answers that another process has seen.
func (b *bookmark) merge(other bookmark) {
	if other.Session != b.Session {
		return
	}
	for _, key := range other.Answered {
		b.answer(key)
	}
	for _, q := range other.Questions {
		b.ask(q)
	}
}

func (b *bookmark) ask(q question) {
	known := slices.ContainsFunc(b.Questions, func(have question) bool { return have.key() == q.key() })
	if !known && !slices.Contains(b.Answered, q.key()) {
		b.Questions = append(b.Questions, q)
	}
}

func (b *bookmark) answer(key string) {
	b.Questions = slices.DeleteFunc(b.Questions, func(q question) bool { return q.key() == key })
	if !slices.Contains(b.Answered, key) {
		b.Answered = append(b.Answered, key)
	}
}
