//go:build interop

package interop

import (
	"context"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// onBothTransports gives a test the -s value of a server, started by either command.
func onBothTransports(t *testing.T, stdio, http []string, test func(t *testing.T, server string)) {
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		test(t, serveStdio(t, stdio))
	})
	t.Run("http", func(t *testing.T) {
		t.Parallel()
		test(t, serveHTTP(t, http, "0").url)
	})
}

const everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

func TestDetachedCallOutlivesItsKilledCommand(t *testing.T) {
	t.Parallel()
	onBothTransports(t, node(everything, "stdio"), node(everything, "streamableHttp"), func(t *testing.T, server string) {
		m := newMachine(t)
		ctx, cancel := context.WithTimeout(t.Context(), runLimit)
		defer cancel()
		cmd := m.command(ctx, filepath.Join(binDir, "mcptask"), "call", "-s", server, "--detach", "--wait", "--events",
			"--key", "k", "trigger-long-running-operation", "duration=4", "steps=4")
		events, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := events.Read(make([]byte, 1)); err != nil {
			t.Fatalf("no record says that the call has left: %v", err)
		}
		cancel()
		if err := cmd.Wait(); err == nil {
			t.Fatal("the command ended before it was killed")
		}

		m.run(exitOK, "wait", "--key", "k").has(fields{"ok": true, "data": containing("Duration: 4 seconds, Steps: 4")})
		got := m.run(exitOK, "logs", "--key", "k", "--jq", `select(.type == "progress") | "\(.progress)/\(.total)"`).text
		if want := "1/4\n2/4\n3/4\n4/4\n"; got != want {
			t.Errorf("the log has the progress %q, want %q", got, want)
		}
	})
}

func TestDetachedCallIsAnsweredAndCancelled(t *testing.T) {
	t.Parallel()
	onBothTransports(t, node(everything, "stdio"), node(everything, "streamableHttp"), func(t *testing.T, server string) {
		m := newMachine(t)
		id := m.run(exitOK, "call", "-s", server, "--detach", "trigger-elicitation-request").has(fields{"status": "working"})
		m.run(exitAsks, "wait", id)
		m.run(exitOK, "update", id, "--answer", "name=Ada", "--wait").has(fields{"result": containing("Ada")})

		id = m.run(exitOK, "call", "-s", server, "--detach", "trigger-long-running-operation", "duration=600").has()
		m.run(exitOK, "cancel", id).has(fields{"status": "cancelled"})
	})
}

// A click turns the page green.
const page = `<title>Before</title><body style="background:#f00">
<button id="go" onclick="document.body.style.background='#0f0'; document.title='After'">Go</button>`

func TestBrowserKeepsItsPageInASession(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	// The browser resolves no name, so that it reaches nothing but the page.
	config := filepath.Join(t.TempDir(), "config.json")
	settings := `{"browser":{"launchOptions":{"args":["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}}}`
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	playwright := node("browser/node_modules/@playwright/mcp/cli.js",
		"--config", config, "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--timeout-action", "30000")
	overHTTP := append(slices.Clone(playwright), "--host", "127.0.0.1", "--port", "0", "--allowed-hosts", "*")

	onBothTransports(t, playwright, overHTTP, func(t *testing.T, server string) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>"+page) }))
		defer site.Close()
		m := newMachine(t)
		call := func(args ...string) output {
			return m.run(exitOK, append([]string{"call", "-s", server, "--session", "web", "--idle", "1m"}, args...)...)
		}
		call("browser_navigate", "url="+site.URL).has(fields{"result": containing("Before")})
		defer m.run(exitOK, "session", "close", "web")
		if strings.HasPrefix(server, "http") {
			time.Sleep(9 * time.Second) // by then, the server has dropped a session whose pings nobody answers
		}
		call("browser_click", "target=#go", "element=the button").has(fields{"result": containing("After")})
		saved := call("browser_take_screenshot", "type=png", "--save", "out", "--jq", ".files[0]").text

		file, err := os.Open(filepath.Join(m.home, strings.TrimSpace(saved)))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		screenshot, err := png.Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		if r, g, b, _ := screenshot.At(300, 300).RGBA(); r != 0 || g != 0xffff || b != 0 {
			t.Errorf("the page's colour is %x %x %x, want green", r, g, b)
		}
	})
}
