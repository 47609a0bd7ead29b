//go:build unix

package e2e

import (
	"image/png"
	"strings"
	"syscall"
	"testing"
)

var demos = map[string]string{"modern": "demo", "legacy": "demo:legacy", "jobs": "demo:jobs"}

// onDemo runs a test against the demo in each style, built in and served over HTTP.
func onDemo(t *testing.T, test func(t *testing.T, m machine)) {
	t.Parallel()
	for style, name := range demos {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			test(t, newMachine(t).on(name))
		})
		t.Run(style+" over HTTP", func(t *testing.T) {
			t.Parallel()
			onServedDemo(t, style, test)
		})
	}
}

func onServedDemo(t *testing.T, style string, test func(t *testing.T, m machine)) {
	m := newMachine(t)
	m.timeout = 2 * patience
	p := m.start("demo", "serve", "--style", style, "--listen", "127.0.0.1:0")
	p.until("it prints its URL", func() bool { return strings.HasSuffix(p.stdout.String(), "\n") })
	test(t, m.on(strings.TrimSpace(p.stdout.String())))
	p.signal(syscall.SIGTERM).wait().exits(0, exitSIGTERM)
}

func TestDemoRunsWork(t *testing.T) {
	onDemo(t, func(t *testing.T, m machine) {
		m.run("call", "echo", "text=hello", "--jq", ".data").exits(0).prints("hello\n")
		m.run("call", "build").refuses("target")
		m.on("").run("wait", m.submit("build", "target=app")).ends(0).mentions("dist/app.tar.gz", "data")
		m.run("call", "fail").ends(exitFailed).has(`{"status":"failed"}`)

		files := saved(t, m, m.run("call", "render", "scene=7", "--save", "out").ends(0), "out")
		if _, err := png.Decode(strings.NewReader(strings.Join(files, ""))); err != nil {
			t.Errorf("render saved no PNG: %v", err)
		}
	})
}

func TestDemoAsks(t *testing.T) {
	onDemo(t, func(_ *testing.T, m machine) {
		m.run("call", "deploy", "env=prod", "--answer", "approved=true").ends(0).mentions("prod", "data")
		m.run("call", "deploy", "--answer", "approved=false").ends(exitFailed).mentions("not approved")
		id := m.run("call", "deploy").ends(exitInput).id()
		m.run("update", id, "--answer", "approved=true", "--wait").ends(0).mentions("deployed", "data")
	})
}

func TestDemoRepeatsAParkedCallsReply(t *testing.T) {
	t.Parallel()
	onServedDemo(t, "jobs", func(t *testing.T, m machine) {
		parked := m.run("call", "deploy").ends(exitInput).line()
		for range 2 {
			newMachine(t).fed(parked).run(words("update - --answer approved=true --wait")...).ends(0).mentions("deployed", "data")
		}
	})
}

func TestDemoCancels(t *testing.T) {
	onDemo(t, func(_ *testing.T, m machine) {
		id := m.submit("sleep", "seconds=100")
		m.run("get", id).exits(0).record().has(`{"status":"working"}`)
		m.run("cancel", id).exits(0)
		m.run("wait", id).ends(exitCancelled)
	})
}

func TestDemoServesStdio(t *testing.T) {
	t.Parallel()
	newMachine(t).run("call", "sleep", "seconds=0.1", "-s", "stdio:'"+binary+"' demo serve --style legacy").ends(0).has(`{"era":"legacy"}`)
}
