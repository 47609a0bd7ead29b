// Package batch reads many calls from JSON Lines.
package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"mcptask/internal/args"
	"mcptask/internal/digest"
	"mcptask/internal/jsonx"
	"mcptask/internal/schema"
	"mcptask/internal/textfile"
)

// The limits of a batch, which is held in memory.
const (
	maxLine = 16 << 20
	maxRows = 1_000_000
)

// A Row is one call.
type Row struct {
	Line      int
	Server    string // a config entry's name, or empty
	Tool      string
	Arguments args.Set
	Key       string
}

// Read returns all the rows. If tool is set, each line holds only arguments. If
// key is set, rows without a key get one.
func Read(r io.Reader, tool, key string) ([]Row, error) {
	var rows []Row
	counts := map[string]int{}
	lines, number := bufio.NewScanner(textfile.NewReader(r)), 1
	lines.Buffer(nil, maxLine)
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		row, err := parse(bytes.Clone(line), tool)
		if row.Line = number; err == nil && row.Key == "" && key != "" {
			err = row.makeKey(key, counts)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if rows = append(rows, row); len(rows) > maxRows {
			return nil, fmt.Errorf("there are more rows than the limit of %d", maxRows)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", number, maxLine>>20)
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, errors.New("there are no rows")
	}
	return rows, nil
}

func parse(line []byte, tool string) (Row, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(line, &fields); !jsonx.IsObject(line) {
		return Row{}, errors.New("not a JSON object; a batch has one on each line")
	} else if err != nil {
		return Row{}, fmt.Errorf("not one whole JSON object, as each line must be: %w", err)
	}
	row := Row{Tool: tool}
	if tool == "" {
		if err := row.readFields(fields); err != nil {
			return row, err
		}
		line = fields["arguments"]
	}
	var err error
	row.Arguments, err = args.Parse(nil, line)
	return row, err
}

func (row *Row) readFields(fields map[string]json.RawMessage) error {
	texts := map[string]*string{"tool": &row.Tool, "key": &row.Key, "server": &row.Server}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[name]; {
		case name != "arguments" && texts[name] == nil:
			return fmt.Errorf("unknown field %q; a row has tool, arguments, key and server, unless --tool makes it the arguments", name)
		case string(value) == "null":
			delete(fields, name)
		case name == "arguments" && !jsonx.IsObject(value):
			return errors.New("arguments must be an object")
		case name != "arguments" && (json.Unmarshal(value, texts[name]) != nil || *texts[name] == ""):
			return fmt.Errorf("%s must be a string that is not empty", name)
		}
	}
	if row.Tool == "" {
		return errors.New("the row names no tool")
	}
	return nil
}

// makeKey must never change what it makes: the keys are in users' journals.
// Counts has the number of equal rows so far.
func (row *Row) makeKey(prefix string, counts map[string]int) error {
	arguments, err := row.Arguments.Typed(schema.Parse(nil))
	if err != nil {
		return err
	}
	canonical, err := args.Canonical(arguments)
	content := digest.Of(row.Server, row.Tool, string(canonical))[:24]
	counts[content]++
	row.Key = prefix + "/" + content + "-" + strconv.Itoa(counts[content])
	return err
}
