package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcptask/internal/jsonx"
	"mcptask/internal/report"
)

// A sheet is a table whose header has been matched with a tool's arguments.
type sheet struct {
	Options
	tool    *toolArguments
	columns []column
	numbers numberStyle
}

func (b *Batch) readTable(r io.Reader, o Options) error {
	if o.Tool == "" {
		return errors.New("line 1: not a JSON object or array; a CSV or TSV file needs --tool")
	}
	text, err := tableText(r)
	if err != nil {
		return err
	}
	inputSchema, err := o.InputSchema()
	if err != nil {
		return err
	}
	s := &sheet{Options: o, tool: newToolArguments(inputSchema)}
	found, err := findHeader(text, separatorsOf(text, o.Name), s.tool)
	if err != nil {
		return err
	}
	if s.tool.isOneNumber(found.header.cells) {
		found.separator = '\t' // A lone column shows no separator, and a comma in it is a number's.
	}
	b.Header, s.numbers.semicolons = found.header.cells, found.separator == ';'
	for row, err := range records(text, found.separator) {
		if err == nil && row.line > found.header.line {
			err = b.add(Row{Line: row.line, Tool: o.Tool, Cells: row.cells})
		}
		if err != nil {
			return err
		}
	}
	if err := b.checkWidths(found.separator); err != nil {
		return err
	}
	b.undoReport()

	if s.columns, err = columnsOf(b.Header, s.tool, o); err != nil {
		return fmt.Errorf("line %d: %w", found.header.line, err)
	}
	if err := s.checkAllAreCalls(b); err != nil {
		return err
	}
	if err := s.convert(b.Rows); err != nil {
		return err
	}
	s.warnOfLeftOut(b.Rows, found)
	return nil
}

// checkWidths gives each row one cell for each column. It refuses a row whose
// cells may have slipped into other columns.
func (b *Batch) checkWidths(separator rune) error {
	written := len(b.Header)
	width := 1 + lastFilled(b.Header)
	for _, row := range b.Rows {
		width = max(width, 1+lastFilled(row.Cells[:min(len(row.Cells), written)]))
	}
	b.Header = b.Header[:width]
	if len(b.Rows) == 0 {
		return nil
	}
	// Some programs end every row but the header with a separator.
	narrowest := len(slices.MinFunc(b.Rows, func(a, b Row) int { return len(a.Cells) - len(b.Cells) }).Cells)
	for i := range b.Rows {
		row := &b.Rows[i]
		switch {
		case len(row.Cells) < width:
			return fmt.Errorf("line %d ends after column %d, and the header has %d; an empty cell needs its %s too",
				row.Line, len(row.Cells), width, separatorName(separator))
		case len(row.Cells) > max(written, narrowest), slices.ContainsFunc(row.Cells[width:], isFilled):
			return fmt.Errorf("line %d has a column %d, and the header has only %d; put quotes around a cell that has a %s in it",
				row.Line, len(row.Cells), width, separatorName(separator))
		}
	}
	for i := range b.Rows {
		b.Rows[i].Cells = b.Rows[i].Cells[:width]
	}
	return nil
}

func lastFilled(cells []string) int {
	for i, cell := range slices.Backward(cells) {
		if isFilled(cell) {
			return i
		}
	}
	return -1
}

func separatorName(separator rune) string {
	return map[rune]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar"}[separator]
}

// undoReport turns a CSV report back into the table that it was written for.
func (b *Batch) undoReport() {
	width, isReport := report.InputWidth(b.Header)
	if !isReport {
		return
	}
	b.Header = report.InputCells(b.Header[:width])
	for i := range b.Rows {
		b.Rows[i].Cells = report.InputCells(b.Rows[i].Cells[:width])
	}
}

// checkAllAreCalls refuses the rows that spreadsheets often have and that would be paid for as work.
func (s *sheet) checkAllAreCalls(b *Batch) error {
	for _, row := range b.Rows {
		if len(b.Header) > 1 && slices.Equal(row.Cells, b.Header) {
			return fmt.Errorf("line %d repeats the header; remove it", row.Line)
		}
	}
	if len(b.Rows) < 2 {
		return nil
	}
	last := b.Rows[len(b.Rows)-1]
	label := slices.IndexFunc(last.Cells, func(cell string) bool {
		return slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, fold(strings.TrimSuffix(cell, ":")))
	})
	// Beside other text, the word is more likely a value.
	hasOtherText := false
	for i, cell := range last.Cells {
		hasOtherText = hasOtherText || i != label && isFilled(cell) && !isAnyNumber(cell)
	}
	if label >= 0 && !hasOtherText && slices.ContainsFunc(last.Cells, isAnyNumber) && !s.NoValidate {
		return s.cellError(last, label, fmt.Errorf("%q looks like a row of totals; remove it, or move it up if it is a call", last.Cells[label]))
	}
	return nil
}

func isAnyNumber(cell string) bool {
	return readNumber(cell, decimalPoint) != "" || readNumber(cell, decimalComma) != ""
}

// convert gives each row its arguments.
func (s *sheet) convert(rows []Row) error {
	for _, row := range rows {
		for i, c := range s.columns {
			if c.isNumber {
				s.numbers.shown |= markShownBy(strings.TrimSpace(row.Cells[i]))
			}
		}
	}
	for i := range rows {
		var err error
		if rows[i].Arguments, err = s.arguments(rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheet) arguments(row Row) (json.RawMessage, error) {
	object := map[string]json.RawMessage{}
	for i, c := range s.columns {
		if c.argument == "" || row.Cells[i] == "" {
			continue
		}
		value, err := s.value(c, row.Cells[i])
		if err != nil {
			return nil, s.cellError(row, i, err)
		}
		object[c.argument] = value
		if c.isNumber && s.numbers.semicolons && isAnyNumber(row.Cells[i]) {
			row.Cells[i] = string(value) // A report has commas, where 1.234 would mean another number.
		}
	}
	if len(object) == 0 {
		return nil, fmt.Errorf("line %d has values only in columns that are no arguments of %s; fill it in, or remove it", row.Line, s.Tool)
	}
	return jsonx.Marshal(object)
}

func (s *sheet) value(c column, cell string) (json.RawMessage, error) {
	text := cell
	if c.isNumber {
		var err error
		if text, err = s.numbers.plain(strings.TrimSpace(cell)); err != nil {
			return nil, err
		}
	}
	value, err := s.tool.Convert(c.argument, text)
	switch {
	case s.NoValidate && err != nil:
		return jsonx.Marshal(cell)
	case s.NoValidate:
		return value, nil
	case slices.Contains(formulaErrors, cell):
		return nil, fmt.Errorf("%s is a spreadsheet's error; correct the cell, or give --no-validate to send it", cell)
	case c.isDate && !startsWithDate(cell):
		return nil, fmt.Errorf("%.40q is not a date as the tool takes it, which starts like 2024-01-31", cell)
	}
	return value, err
}

var formulaErrors = []string{"#DIV/0!", "#ERROR!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}

func startsWithDate(cell string) bool {
	_, err := time.Parse(time.DateOnly, cell[:min(len(cell), len(time.DateOnly))])
	return err == nil
}

func (s *sheet) cellError(row Row, i int, err error) error {
	return fmt.Errorf("line %d, %s: %w", row.Line, s.columnName(i), err)
}

func (s *sheet) columnName(i int) string {
	name := "column " + strconv.Itoa(i+1)
	if title := s.columns[i].title; title != "" {
		return fmt.Sprintf("%s (%.40s)", name, title)
	}
	return name
}

func (s *sheet) warnOfLeftOut(rows []Row, found layout) {
	if found.titleRows > 0 {
		s.Warn(fmt.Sprintf("the header is on line %d, and what is above it is left out", found.header.line))
	}
	var unused []string
	for i, c := range s.columns {
		if c.argument == "" && slices.ContainsFunc(rows, func(row Row) bool { return isFilled(row.Cells[i]) }) {
			unused = append(unused, s.columnName(i))
		}
	}
	if len(unused) > 0 {
		s.Warn(fmt.Sprintf("not sent, since %s has no such argument: %s", s.Tool, strings.Join(unused, ", ")))
	}
}
