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

// A Log is the stored end of one piece of work's events, in the order they were added.
type Log struct {
	Dropped int // how many came before them
	Events  []Event
}

// A head is the first line of a log's item.
type head struct {
	Dropped int    `json:"dropped"`
	Nonce   string `json:"nonce"` // so that each write has a head of its own
}

// Read returns the log by that name, which is empty if there is none.
func Read(ctx context.Context, s store.Store, name string) (Log, error) {
	log, _, err := read(ctx, s, name)
	return log, err
}

// read skips the lines that are damaged.
func read(ctx context.Context, s store.Store, name string) (Log, store.Version, error) {
	item, version, err := s.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return Log{}, store.Absent, nil
	}
	var h head
	_ = json.Unmarshal(item.Head, &h)
	log := Log{Dropped: h.Dropped}
	for line := range bytes.Lines(item.Body) {
		var e Event
		if json.Unmarshal(line, &e) == nil {
			log.Events = append(log.Events, e)
		}
	}
	return log, version, err
}

// Append adds events that are already masked to the log by that name.
func Append(ctx context.Context, s store.Store, name string, events []Event) error {
	for {
		log, version, err := read(ctx, s, name)
		if err != nil {
			return err
		}
		news := log.withoutKnown(events)
		if len(news) == 0 {
			return nil
		}
		log.Events = append(log.Events, news...)
		_, err = s.Put(ctx, name, log.item(), version)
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
func (l Log) item() store.Item {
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
	h, _ := json.Marshal(head{Dropped: l.Dropped + len(l.Events) - len(lines), Nonce: rand.Text()})
	return store.Item{Head: h, Body: bytes.Join(lines, nil)}
}

// Remove drops the log by that name, if there is one.
func Remove(ctx context.Context, s store.Store, name string) error {
	_, version, err := s.Head(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return s.Delete(ctx, name, version)
}
