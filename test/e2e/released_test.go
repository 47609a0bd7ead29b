//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

// Each folder in testdata/released holds what a released binary left behind in one case:
//
//	state/         its journal and tokens
//	printed.jsonl  the records that it printed
//	listed.jsonl   what its list command then printed
//	server.json    the server's sessions and work at that moment
//
// Users have such files, so never write a folder anew. To add a case, run its test with
// -released BINARY, which writes only the folders that are missing.
var releasedBinary = flag.String("released", "", "write missing folders of testdata/released with this `binary`")

// A releasedCase is something that a user did with the release, and goes on with today.
type releasedCase struct {
	config config
	login  bool
	before func(r *releasedRun) *outcome
	after  func(r *releasedRun)
}

// A releasedRun is a machine and its server, before or after the upgrade.
type releasedRun struct {
	machine
	server  *server
	gate    *loginGate
	printed string // by the release
}

// do runs a command line that has no quoting.
func (r *releasedRun) do(line string) *outcome {
	r.t.Helper()
	return r.run(words(line)...)
}

// elsewhere returns a machine that has only the release's records, on standard input.
func (r *releasedRun) elsewhere() machine {
	return r.with("MCPTASK_STATE_DIR", r.path("empty")).on("").fed(r.printed)
}

// id returns the id in the one record that the release printed.
func (r *releasedRun) id() string {
	r.t.Helper()
	return (&outcome{t: r.t, stdout: r.printed}).record().id()
}

func startReleasedRun(t *testing.T, c releasedCase) *releasedRun {
	m := newMachine(t)
	r := &releasedRun{server: mcptest.Start(t, c.config), gate: new(loginGate)}
	addReleasedTools(r.server)
	if c.login {
		r.machine = atSite(t, m, r.gate.around(r.server))
	} else {
		r.machine = atSite(t, m, r.server)
	}
	return r
}

// eachReleased runs every case's second half on the files that the release left in its first.
func eachReleased(t *testing.T, cases map[string]releasedCase) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := filepath.Join("testdata", "released", name)
			if _, err := os.Stat(folder); err != nil && *releasedBinary != "" {
				writeReleased(t, c, folder)
			}
			c.after(openReleased(t, c, folder))
		})
	}
}

func writeReleased(t *testing.T, c releasedCase, folder string) {
	r := startReleasedRun(t, c)
	state := r.path("state")
	old := *r
	old.binary, old.workDir = *releasedBinary, "/" // entries hold the working folder
	files := map[string]string{"printed.jsonl": c.before(&old).stdout, "listed.jsonl": old.on("").run("list").exits(0).stdout}
	snapshot, err := json.MarshalIndent(r.server.Snapshot(), "", "  ")
	must(t, err)
	files["server.json"] = string(snapshot) + "\n"
	for _, pattern := range []string{"journal/*/*.jsonl", "tokens/*.json"} {
		names, err := fs.Glob(os.DirFS(state), pattern)
		must(t, err)
		for _, name := range names {
			files["state/"+name] = r.read(filepath.Join(state, name))
		}
	}
	for name, content := range files {
		if strings.Contains(content, r.dir) {
			t.Fatalf("%s holds a path of this machine: %s", name, content)
		}
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// openReleased puts a folder's files on a new machine, and checks that they are listed whole.
func openReleased(t *testing.T, c releasedCase, folder string) *releasedRun {
	r := startReleasedRun(t, c)
	must(t, os.CopyFS(r.dir, os.DirFS(folder)))
	var snapshot mcptest.Snapshot
	must(t, json.Unmarshal([]byte(r.read("server.json")), &snapshot))
	r.server.Restore(snapshot)
	r.printed = r.read("printed.jsonl")

	want := (&outcome{t: t, stdout: r.read("listed.jsonl")}).records()
	for i, got := range r.on("").run("list").exits(0).count(len(want)) {
		got.has("%s", mcptest.Encode(promisedFields(want[i].fields)))
	}
	return r
}

// promisedFields leaves out of a record what a later version is free to word differently.
func promisedFields(fields object) object {
	if fields["resume"] != nil {
		fields["resume"] = "*"
	}
	failure, failed := fields["error"].(object)
	if failed && failure["kind"] != "failed" {
		delete(failure, "message")
	}
	return fields
}
