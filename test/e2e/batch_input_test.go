//go:build unix

package e2e

import (
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

var order = tool{Name: "order", Plain: true, Schema: `{"type":"object", "required":["zip"], "properties":{
	"zip":{"type":"string"}, "unit_price":{"type":"number","minimum":0}, "rush":{"type":"boolean"}}}`}

func TestBatchRunsTheSameRowsOnceInAnyFormat(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(order)
	excel := m.write("Orders.CSV", "\uFEFFMay;;\r\n;;\r\nZIP;Unit Price;Rush\r\n007;2,50;TRUE\r\n\"a\r\nb\";;FALSE\r\n;;\r\n")
	o := m.run("batch", excel, "--tool", "order", "--key", "k").exits(0).says("the header is on line 3")
	o.count(2)
	o.find(`{"line":4, "data":{"arguments":{"zip":"007", "unit_price":2.5, "rush":true}}}`)
	o.find(`{"line":5, "data":{"arguments":{"zip":"a\nb", "unit_price":null, "rush":false}}}`)

	for _, same := range []string{
		"rush\tzip\tunit_price\ntrue\t007\t2.5\nfalse\t\"a\nb\"\t\n",
		`[{"zip":"007", "unit_price":2.5, "rush":true}, {"zip":"a\nb", "rush":false}]`,
		`{"zip":"007", "unit_price":2.5, "rush":true}` + "\n" + `{"zip":"a\nb", "rush":false}`,
	} {
		m.fed(same).run(words("batch - --tool order --key k --jq .replayed")...).exits(0).prints("true\ntrue\n")
	}
	wantSubmissions(t, s, 2)
}

func TestBatchSendsNothingOfATableWithABadRow(t *testing.T) {
	good := "zip,unit_price\n" + strings.Repeat("1,1\n", 20)
	each(t, map[string][2]string{
		"not a number":       {good + "2,free\n", "line 22, column 2 (unit_price)"},
		"against the schema": {good + "2,-1\n", `line 22: order: "unit_price"`},
		"a missing value":    {good + ",1\n", `"zip"`},
		"an old code page":   {good + "M\xfcnchen,1\n", "save the file as UTF-8"},
		"a workbook":         {"PK\x03\x04", "save the sheet as CSV"},
	}, func(t *testing.T, c [2]string) {
		s, m := setup(t, modern)
		s.Add(order)
		m.run("batch", m.write("rows.csv", c[0]), "--tool", "order").refuses(c[1])
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestBatchTableNeedsItsToolAndItsServer(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	rows := m.write("rows.csv", "zip\n1\n")
	m.run("batch", rows).refuses("needs --tool")
	m.run("batch", rows, "--tool", "ecko").refuses("echo")
	m.on(refusingURL(t)).run("batch", rows, "--tool", "echo", "--retry-for", "0").exits(exitUnreachable)
	s.On("tools/list", mcptest.Status(401, ""))
	newMachine(t).on(s.URL).run("batch", rows, "--tool", "echo").exits(exitAuth).says("auth login")
}

// A schema that is only remembered would leave out the column of a new argument.
func TestBatchTableIsReadByTheSchemaOfToday(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "order", Plain: true, Schema: `{"properties":{"zip":{"type":"string"}}}`})
	m.run("call", "order", "zip=1").exits(0)
	s.Add(order)
	m.fed("zip,rush\n1,TRUE\n").run(words("batch - --tool order")...).exits(0).find(`{"data":{"arguments":{"rush":true}}}`)
}
