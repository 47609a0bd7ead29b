package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// formatVersion is that of the files we write. Fields may be added without a
// new version, as long as older releases can do without them.
const formatVersion = 1

// A header is a file's first line: an entry, or a pointer to the file that
// holds it. The entry's result, if it has one, is the second line.
type header struct {
	Version int    `json:"version"`
	See     string `json:"see,omitempty"`
	Entry
	ResultSize int    `json:"resultSize,omitempty"`
	ResultCRC  uint32 `json:"resultCrc,omitempty"`
}

// An UnreadableError is a file that is there but cannot be used. The work that
// it stood for may well have been submitted.
type UnreadableError struct {
	Path  string
	Newer bool // a later release wrote it
	Err   error
}

func (e *UnreadableError) Error() string {
	if e.Newer {
		return fmt.Sprintf("the journal entry %s was written by a newer mcptask (%v); upgrade to read it", e.Path, e.Err)
	}
	return fmt.Sprintf("the journal entry %s is damaged or unreadable: %v", e.Path, e.Err)
}

func (j *Journal) write(name string, h header) error {
	result := jsonx.OneLine(h.Result)
	h.Version, h.Result, h.ResultSize, h.ResultCRC = formatVersion, nil, len(result), crc32.ChecksumIEEE(result)
	line, err := jsonx.Marshal(h)
	if err != nil {
		return err
	}
	parts := [][]byte{append(line, '\n')}
	if len(result) > 0 {
		parts = append(parts, result, []byte("\n"))
	}
	return j.disk.Write(name, parts...)
}

// read returns nil if there is no such file.
func (j *Journal) read(name string, withResult bool) (*header, error) {
	f, err := j.disk.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	h := new(header)
	if err == nil {
		defer f.Close()
		err = h.decode(bufio.NewReaderSize(f, 1<<10), withResult)
	}
	if h.Version > formatVersion {
		return nil, &UnreadableError{Path: j.disk.Path(name), Newer: true, Err: fmt.Errorf("format version %d", h.Version)}
	}
	if err != nil {
		return nil, &UnreadableError{Path: j.disk.Path(name), Err: err}
	}
	return h, nil
}

func (h *header) decode(r *bufio.Reader, withResult bool) error {
	line, err := r.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := json.Unmarshal(line, h); err != nil {
		return err
	}
	switch {
	case h.Version == 0, h.See == "" && (h.Server == nil || h.Status == ""):
		return errors.New("fields are missing")
	case strings.ContainsAny(h.See, `/\`), h.ResultSize < 0, h.ResultSize > wire.MaxMessage:
		return errors.New("fields are out of range")
	case !withResult || h.ResultSize == 0:
		return nil
	}
	h.Result = make([]byte, h.ResultSize)
	if _, err := io.ReadFull(r, h.Result); err != nil || crc32.ChecksumIEEE(h.Result) != h.ResultCRC {
		return errors.New("its result is cut short or altered")
	}
	return nil
}
