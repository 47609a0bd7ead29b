//go:build unix

package e2e

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"
)

// csv returns the rows of a CSV file, each by the names in its header.
func (m machine) csv(name string) (rows []object) {
	m.t.Helper()
	lines, err := csv.NewReader(strings.NewReader(m.read(name))).ReadAll()
	must(m.t, err)
	for _, line := range lines[1:] {
		row := object{}
		for i, title := range lines[0] {
			row[title] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (m machine) wantInFile(name string, texts ...string) {
	m.t.Helper()
	for _, text := range texts {
		if got := m.read(name); !strings.Contains(got, text) {
			m.t.Errorf("want %q in %s:\n%.3000s", text, name, got)
		}
	}
}

const allReports = " --report out/r.xml --report out/r.md --report out/r.csv"

func TestReportsHaveEveryRowWhateverTheEnding(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(order)
	s.On("order", func(r *request) {
		if r.Arguments()["zip"] == "bad" {
			r.Respond(object{"resultType": "complete", "isError": true, "content": []any{object{"type": "text", "text": "=no <such> " + secret}}}, nil)
		} else {
			r.Serve()
		}
	})
	o := m.with("MCPTASK_TOKEN", secret).fed("Zip,Note\n007,mine\nbad,\n008,later\n").
		run(words("batch - --tool order --key k --concurrency 1 --fail-fast" + allReports)...).exits(exitFailed)
	if said := strings.Split(strings.TrimSpace(o.stderr), "\n"); !strings.Contains(said[len(said)-1], "1 ok, 1 failed, 1 not started") {
		o.fatalf("want the counts last")
	}
	rows := m.csv("out/r.csv")
	wantJSON(t, object{"rows": []any{rows[0], rows[1], rows[2]}}, `{"rows":[
		{"Zip":"007", "Note":"mine", "line":"2", "ok":"true", "status":"completed", "error":"", "data":"*"},
		{"Zip":"bad", "line":"3", "ok":"false"},
		{"Zip":"008", "Note":"later", "line":"4", "ok":"false", "status":"not_started"}]}`)
	m.wantInFile("out/r.csv", "'=no <such>")
	m.wantInFile("out/r.xml", `tests="3" failures="1" errors="0" skipped="1"`, `name="line 3: Zip=bad"`)
	m.wantInFile("out/r.md", "**1 ok, 1 failed, 1 not started**", "=no &lt;such&gt;")
	if strings.Contains(m.read("out/r.csv")+m.read("out/r.xml")+m.read("out/r.md"), secret) {
		t.Error("a report has the token")
	}
}

func TestReportOfACommandThatCouldNotStartIsNoPass(t *testing.T) {
	each(t, map[string]struct {
		args, input string
		exit        int
	}{
		"a bad file":   {"batch -", "{", exitUsage},
		"a bad row":    {"batch -", `{"tool":"nothing"}`, exitUsage},
		"a bad filter": {"batch - --jq .[", `{"tool":"echo"}`, exitUsage},
		"no such work": {"wait --batch k", "", exitNotFound},
	}, func(t *testing.T, c struct {
		args, input string
		exit        int
	}) {
		_, m := setup(t, modern)
		m.write("out/r.xml", "an earlier run's")
		m.fed(c.input).run(words(c.args + allReports)...).exits(c.exit)
		m.wantInFile("out/r.xml", `errors="1"`)
		m.wantInFile("out/r.md", "did not finish")
		m.wantInFile("out/r.csv", "ok,status")
	})
}

func TestReportOfAWait(t *testing.T) {
	t.Parallel()
	_, m := setup(t, legacy)
	done, held := m.submit("work"), m.submit("hold")
	m.run("wait", done).exits(0)
	m.run(words("wait --timeout " + roomy(1).String() + " " + done + " " + held + allReports)...).exits(exitTimeout)
	m.wantInFile("out/r.xml", `tests="2" failures="0" errors="1"`, held)
	m.wantInFile("out/r.csv", "work,,true,completed,"+done, "hold,,false,working,"+held)
}

func TestReportThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	rows := m.write("rows.csv", "a\n1\n")
	for _, path := range []string{"r.html", "rows.csv/r.xml", "./rows.csv"} {
		m.run("batch", rows, "--tool", "echo", "--report", path).refuses("--report")
	}
	wantSubmissions(t, s, 0)
	m.wantInFile(rows, "a\n1\n")

	if _, err := os.Stat("/dev/full"); err == nil {
		must(t, os.Symlink("/dev/full", m.path("full.md")))
		m.run("batch", rows, "--tool", "echo", "--report", "full.md", "--report", "r.csv").exits(exitOutput).says("full.md").count(1)
		m.wantInFile("r.csv", "true")
	}
}
