package wire

import (
	"bytes"
	"io"
	"strconv"
	"time"
)

// An eventReader parses a text/event-stream as it comes.
type eventReader struct {
	lines  *lineReader
	begun  bool
	lastID string
	retry  time.Duration // the pause that the server wants before a reconnection
}

type event struct {
	name string
	data []byte
}

func newEventReader(r io.Reader) *eventReader {
	return &eventReader{lines: newLineReader(r, 4<<10)}
}

// next returns the next whole event, which may have no data. An event cut
// midway is dropped, and does not move lastID.
func (r *eventReader) next() (event, error) {
	var e event
	id, hasData := r.lastID, false
	for {
		line, err := r.lines.next()
		if err != nil {
			return event{}, err
		}
		if !r.begun {
			line, r.begun = bytes.TrimPrefix(line, []byte("\uFEFF")), true
		}
		if len(line) == 0 {
			r.lastID = id
			return e, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			if !bytes.Contains(value, []byte{0}) {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if hasData {
				value = append(append(e.data, '\n'), value...)
			}
			if e.data, hasData = value, true; len(e.data) > MaxMessage {
				return event{}, ErrTooLarge
			}
		}
	}
}
