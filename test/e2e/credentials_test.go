//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

const secret = "s3cret-0f-the-user"

// wantHeader checks a header of every request that the server has had.
func wantHeader(t *testing.T, s *server, name, want string) {
	t.Helper()
	for _, r := range s.Requests("*") {
		if got := r.Header.Get(name); got != want {
			t.Fatalf("%s came with %s: %q, want %q", r.Method, name, got, want)
		}
	}
}

func TestCredentialsAreSentButNeverShownOrStored(t *testing.T) {
	in(t, styles, func(t *testing.T, s *server, m machine) {
		headers := m.write("headers", "X-From-File: "+secret+"-file\n")
		m.with("MCPTASK_TOKEN", secret).
			run("call", "work", "--key", "k", "--trace", "-", "-H", "X-Api-Key: "+secret+", b", "-H", "@"+headers).
			hides(secret).ends(0)
		wantHeader(t, s, "Authorization", "Bearer "+secret)
		wantHeader(t, s, "X-Api-Key", secret+", b")
		wantHeader(t, s, "X-From-File", secret+"-file")
		must(t, filepath.WalkDir(m.path("state"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(m.read(path), secret) {
				t.Errorf("%s holds the secret", path)
			}
			return err
		}))
	})
}

func TestCredentialsInTheURLAreNotInTheRecord(t *testing.T) {
	each(t, map[string]func(string) string{
		"a password": func(url string) string { return strings.Replace(url, "//", "//me:"+secret+"@", 1) },
		"a query":    func(url string) string { return url + "?api_key=" + secret },
	}, func(t *testing.T, withSecret func(string) string) {
		s, m := setup(t, modern)
		m.run("call", "work", "--trace", "-", "-s", withSecret(s.URL)).hides(secret).ends(0)
		m.on("").run("list").hides(secret).ends(0)
	})
}

func TestCredentialsGoToOneServerOnly(t *testing.T) {
	type attempt struct {
		run   func(m machine, url string, a, b record) *outcome
		toURL bool
	}
	each(t, map[string]attempt{
		"the one named": {func(m machine, url string, a, b record) *outcome {
			return m.fed(a.line()+b.line()).run("wait", "-", "-s", url)
		}, true},
		"the journal's only one": {func(m machine, _ string, a, _ record) *outcome { return m.run("wait", a.id()) }, true},
		"none of two":            {func(m machine, _ string, a, b record) *outcome { return m.run("wait", a.id(), b.id()) }, false},
		"none that only a record names": {func(m machine, _ string, a, _ record) *outcome {
			return m.with("MCPTASK_STATE_DIR", m.path("empty")).fed(a.line()).run("wait", "-")
		}, false},
	}, func(t *testing.T, tt attempt) {
		s, m := setup(t, modern)
		other := mcptest.Start(t, modern)
		a := m.run("call", "--as-task", "work").exits(0).record()
		b := m.run("call", "--as-task", "work", "-s", other.URL).exits(0).record()
		o := tt.run(m.on("").with("MCPTASK_TOKEN", secret), s.URL, a, b)
		wantHeader(t, other, "Authorization", "")
		if !tt.toURL {
			o.exits(0, exitUsage)
			wantHeader(t, s, "Authorization", "")
			return
		}
		o.exits(0)
		if got := s.Requests("tasks/get")[0].Header.Get("Authorization"); got != "Bearer "+secret {
			t.Errorf("the server got Authorization %q", got)
		}
	})
}

func TestCredentialsAreNotInheritedByChildren(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	script := m.write("answer.sh", "#!/bin/sh\nenv > env.txt\necho '{\"action\":\"decline\"}'\n")
	m = m.with("MCPTASK_TOKEN", secret).on(s.Stdio())
	m.run("tools").exits(0)
	m.run("call", "ask", "--answer-cmd", script).ends(0)
	seen := []string{m.read("env.txt")}
	for _, p := range s.Processes() {
		seen = append(seen, p.Env...)
	}
	if strings.Contains(fmt.Sprint(seen), secret) {
		t.Error("a child process got MCPTASK_TOKEN")
	}
}

func TestCredentialsInTheURLAreKeptApartFromTheJournal(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m = m.on("")
	handle := m.run("call", "--as-task", "work", "-s", s.URL+"?api_key="+secret).exits(0).record()
	newMachine(t).fed(handle.line()).run("wait", "-").exits(exitUsage).says("-s")
	m.run("wait", handle.id()).hides(secret).ends(0)
	entries, _ := filepath.Glob(m.path("state/journal/*/*"))
	if len(entries) != 1 || strings.Contains(m.read(entries[0]), secret) {
		t.Errorf("want one entry without the secret, got %q", entries)
	}
}

func TestCredentialsReachTheJournalsServerHoweverItWasNamed(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m = m.on("").with("MCPTASK_TOKEN", secret)
	elsewhere := m.with("MCPTASK_STATE_DIR", m.path("other")).run("call", "--as-task", "work", "-s", s.URL).exits(0).record()
	m.fed(elsewhere.line()).run("wait", "-", m.submit("work", "-s", s.URL), m.submit("work", "-s", s.URL+"#same")).exits(0).count(3)
	wantHeader(t, s, "Authorization", "Bearer "+secret)
}
