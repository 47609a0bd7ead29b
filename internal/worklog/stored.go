package worklog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"mcptask/internal/jsonx"
	"mcptask/internal/store"
)

// Logs are all the logs in a store.
type Logs struct{ Store store.Store }

// A Name names one log. A later submission under the same item begins it anew.
type Name struct{ Item, Submission string }

// A Log is the stored end of one piece of work's events, in the order they were added.
type Log struct {
	Dropped int // how many came before them
	Events  []Event
}

// A head is the first line of a log's item.
type head struct {
	Submission string `json:"submission,omitempty"`
	Dropped    int    `json:"dropped"`
	Nonce      string `json:"nonce"` // so that each write has a head of its own
}

// read returns an empty log if there is none, and skips the lines that are damaged.
func (l Logs) read(ctx context.Context, name Name) (Log, store.Version, error) {
	item, version, err := l.Store.Get(ctx, name.Item)
	if errors.Is(err, store.ErrNotFound) {
		return Log{}, store.Absent, nil
	}
	var h head
	if json.Unmarshal(item.Head, &h) != nil || h.Submission != name.Submission {
		return Log{}, version, err
	}
	log := Log{Dropped: h.Dropped}
	for line := range bytes.Lines(item.Body) {
		var e Event
		if json.Unmarshal(line, &e) == nil {
			log.Events = append(log.Events, e)
		}
	}
	return log, version, err
}

// A Cursor is how far a log has been read. The zero Cursor is at its start.
type Cursor struct {
	version store.Version
	seen    int
}

// Next returns the events past the cursor by their time, and moves it to the end.
// If some of them have been dropped, the first event says so.
func (l Logs) Next(ctx context.Context, name Name, c *Cursor) ([]Event, error) {
	if c.version != store.Absent {
		if _, version, err := l.Store.Head(ctx, name.Item); err == nil && version == c.version {
			return nil, nil
		}
	}
	log, version, err := l.read(ctx, name)
	if err != nil {
		return nil, err
	}
	events := log.Events[min(max(c.seen-log.Dropped, 0), len(log.Events)):]
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	if c.seen < log.Dropped && len(events) > 0 {
		events = slices.Insert(events, 0, Event{At: events[0].At, Type: Dropped, Message: "earlier events did not fit in the log"})
	}
	*c = Cursor{version: version, seen: log.Dropped + len(log.Events)}
	return events, nil
}

// Append adds events that are already masked.
func (l Logs) Append(ctx context.Context, name Name, events []Event) error {
	for {
		log, version, err := l.read(ctx, name)
		if err != nil {
			return err
		}
		news := log.withoutKnown(events)
		if len(news) == 0 {
			return nil
		}
		log.Events = append(log.Events, news...)
		_, err = l.Store.Put(ctx, name.Item, log.item(name), version)
		if !errors.Is(err, store.ErrConflict) || ctx.Err() != nil {
			return err
		}
	}
}

// sameMoment is how far apart two processes may hear of one event.
const sameMoment = 100 * time.Millisecond

// withoutKnown leaves out what another process that follows the work has added.
func (l Log) withoutKnown(events []Event) []Event {
	var lastStatus Event
	heard := map[Event]time.Time{}
	for _, e := range l.Events {
		heard[e.timeless()] = e.At
		if e.Type == Status {
			lastStatus = e.timeless()
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
		at, known := heard[e.timeless()]
		switch e.Type {
		case Status:
			repeated := lastStatus == e.timeless() || known && at.After(e.At.Add(-sameMoment))
			if !repeated {
				lastStatus = e.timeless()
			}
			return repeated
		case Progress, Message:
			return known && at.Sub(e.At).Abs() < sameMoment
		case Question:
			return known
		}
		return false
	})
}

func (e Event) timeless() Event {
	e.At = time.Time{}
	return e
}

// item encodes as much of the log's end as fits.
func (l Log) item(name Name) store.Item {
	var lines [][]byte
	size := 0
	for _, e := range slices.Backward(l.Events) {
		line, err := jsonx.Marshal(e)
		size += len(line) + 1
		if size > MaxSize {
			break
		}
		if err == nil {
			lines = append(lines, append(line, '\n'))
		}
	}
	slices.Reverse(lines)
	h, _ := json.Marshal(head{Submission: name.Submission, Dropped: l.Dropped + len(l.Events) - len(lines), Nonce: rand.Text()})
	return store.Item{Head: h, Body: bytes.Join(lines, nil)}
}
