//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mcptask/internal/mcptest"
)

// The server drops the task as it gives the result, and its reply is slow to arrive.
func TestKeeperKeepsAResultThatArrivesAfterItsTaskIsGone(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	s.On("tasks/result", mcptest.Script(func(r *request) {
		result, err := r.Act()
		s.Submissions()[0].Expire()
		time.Sleep(1500 * time.Millisecond)
		r.Respond(result, err)
	}, mcptest.Refuse(mcptest.CodeInvalidParams, "The result was taken"), mcptest.Refuse(mcptest.CodeInvalidParams, "The result was taken")))
	id := m.run("call", "ask", "-s", s.Stdio()).ends(exitInput).id()
	m.on("").run("update", id, "--answer", "approved=true").exits(0)
	m.on("").run("wait", id).ends(0).has(approved)
}

func TestKeeperFailsOnlyTheCallWhoseReplyIsBroken(t *testing.T) {
	across(t, eras, map[string]string{
		"the id first": `{"jsonrpc":"2.0","id":%s,"result":{"structuredContent":{"mean":NaN}}}`,
		"the id last":  `{"result":{"structuredContent":{"id":7,"mean":-Infinity}},"jsonrpc":"2.0","id":%s}`,
	}, func(t *testing.T, s *server, m machine, reply string) {
		m = m.on(s.Stdio())
		id := m.submit("hold")
		s.On("echo", func(r *request) { r.Process.Stdout(fmt.Sprintf(reply, r.ID)) })
		m.run("call", "echo").exits(exitUnknown).says("JSON")
		s.Submissions()[0].Finish()
		m.run("wait", id).ends(0)
		if n := len(s.Processes()); n != 1 {
			t.Errorf("the server was started %d times, want once", n)
		}
	})
}

func TestKeeperIsNotLostWhileItsFolderIsAway(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		tmp := m.path("tmp")
		must(t, os.Mkdir(tmp, 0o700))
		m = m.with("TMPDIR", tmp)
		id := m.submit("hold", "--key", "k")
		must(t, os.Rename(tmp, tmp+".away"))
		m.run("get", id, "--retry-for", "0.2").exits(exitUnreachable).says("keeper is running", tmp)
		m.run("list").exits(0).record().has(`{"status":"working"}`)

		waiting := m.start("wait", id)
		waiting.until("it has met the trouble", func() bool { return strings.Contains(waiting.stderr.String(), "keeper is running") })
		must(t, os.Rename(tmp+".away", tmp))
		only(t, s).Finish()
		waiting.wait().ends(0)
		wantNoProcess(t, s)
	})
}

func TestKeeperIsNotLostWhenDescriptorsRunOut(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	var ids []string
	for i := range 8 { // each gets a keeper of its own, and so needs a descriptor
		ids = append(ids, m.with("N", fmt.Sprint(i)).submit("hold", "-s", s.Stdio()))
	}
	m = m.on("")
	get := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 11; exec "$0" get --retry-for 0.1 `+strings.Join(ids, " "), binary)
	get.Env = m.environ()
	out, _ := get.CombinedOutput()
	if !strings.Contains(string(out), "too many open files") || strings.Contains(string(out), "lost") {
		t.Errorf("want the trouble named, and no work called lost: %s", out)
	}
	for _, task := range s.Submissions() {
		task.Finish()
	}
	m.run(append([]string{"wait"}, ids...)...).exits(0).count(len(ids))
}

// shellServer returns a legacy stdio server with the tool echo. It runs one piece of
// shell at its start, and another for each call, with the request's id in $id.
func shellServer(m machine, atStart, onCall string) string {
	return "stdio:sh " + m.write("server.sh", atStart+`
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([^,]*\),.*/\1/p')
  case $line in
  *'"initialize"'*) reply '"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}';;
  *'"tools/list"'*) reply '"result":{"tools":[{"name":"echo","inputSchema":{"type":"object"}}]}';;
  *'"tools/call"'*) `+onCall+`;;
  *) [ -z "$id" ] || reply '"error":{"code":-32601,"message":"Method not found"}';;
  esac
done
`)
}

const shellResult = `reply '"result":{"content":[]}'`

func TestStdioServerDiesWhileItsChildHoldsItsOutput(t *testing.T) {
	// Each child outlasts the test's limit on a run, but not the test's folder.
	const child = `sh -c 'while [ -e server.sh ]; do %s sleep 0.1; done'`
	quiet, chatty := fmt.Sprintf(child, ""), fmt.Sprintf(child, "echo tick;")
	deaths := map[string]string{
		"with status 0":                 quiet + " & exit 0",
		"the child holds its input too": "exec 3<&0; " + quiet + " <&3 & exit 0",
		"the child goes on writing":     "exec 3<&0; " + chatty + " <&3 & exit 0",
	}
	if _, err := exec.LookPath("setsid"); err == nil {
		deaths["the child has left its group"] = "setsid " + chatty + " & sleep 0.3; exit 3"
	}
	each(t, deaths, func(t *testing.T, death string) {
		m := newMachine(t)
		m.run("call", "echo", "-s", shellServer(m, "", "echo out of memory >&2; "+death)).exits(exitUnknown).says("out of memory")
	})
}

func TestStdioServerOutlivesALauncherThatEndsLate(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	script := strings.TrimPrefix(shellServer(m, "", "touch called; (sleep 7; "+shellResult+") & :"), "stdio:")
	launcher := m.write("launcher.sh", "exec 3<&0; "+script+" <&3 &\nuntil [ -e called ]; do sleep 0.1; done")
	m.run("call", "echo", "-s", "stdio:sh "+launcher).ends(0)
}

func TestStdioSkippedTextIsTraced(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("call", "echo", "--trace", "trace", "-s", shellServer(m, "echo Listening on stdio", "echo Warming up; printf 'Loading model... '; "+shellResult)).ends(0)
	for _, text := range []string{"Listening on stdio", "Warming up", "Loading model..."} {
		if trace := m.read("trace"); !strings.Contains(trace, text) {
			t.Errorf("the trace lacks %q:\n%s", text, trace)
		}
	}
}

func TestStdioLastOutputIsMaskedBeforeItIsCut(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijABCDEFGHIJ456789"
	each(t, map[string]int{"early": 2020, "late": 2035}, func(t *testing.T, padding int) {
		m := newMachine(t)
		server := shellServer(m, "", fmt.Sprintf(`printf '%%s%%0%dd' "$2" 0 >&2; exit 1`, padding)) + " --token " + secret
		m.run("call", "echo", "--key", "k", "-s", server).exits(exitUnknown).says("000").hides(secret[len(secret)-10:])
		m.run("list").exits(0).hides(secret[len(secret)-10:])
	})
}

func TestStdioOutputIsShownDuringASlowStart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	p := m.start("call", "echo", "-s", shellServer(m, "echo Downloading packages >&2; echo added 90 packages; until [ -e ready ]; do sleep 0.1; done", shellResult))
	p.until("its output is shown", func() bool {
		return strings.Contains(p.stderr.String(), "Downloading packages") && strings.Contains(p.stderr.String(), "added 90 packages")
	})
	m.write("ready", "")
	p.wait().ends(0)
}
