//go:build interop

package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
)

// node is the command line that runs a script below this folder, confined to loopback.
func node(script string, args ...string) []string {
	return append([]string{
		filepath.Join(nodeDir, "node"), "-r", filepath.Join(sourceDir, "testdata/loopback.cjs"), filepath.Join(sourceDir, script),
	}, args...)
}

// withEnv is the command line that runs argv with more variables.
func withEnv(argv []string, variables ...string) []string {
	return slices.Concat([]string{"env"}, variables, argv)
}

// An httpServer is a child process that serves MCP at url until the test ends.
type httpServer struct {
	url  string
	port string
	stop func()
}

var listening = regexp.MustCompile(`(?:listening on |http://)127\.0\.0\.1:([1-9]\d*)(?:/mcp)?\n`)

// serveHTTP starts a server on the port, or on any free one for "0".
func serveHTTP(t *testing.T, argv []string, port string) httpServer {
	t.Helper()
	host := newMachine(t)
	logFile, err := os.Create(filepath.Join(host.home, "server.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer logFile.Close()
	logged := func() string {
		text, _ := os.ReadFile(logFile.Name()) // created above
		return string(text)
	}

	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	cmd := host.command(ctx, withEnv(argv, "PORT="+port, "MCP_PORT="+port)...)
	cmd.Stdout, cmd.Stderr = logFile, logFile
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it ends by being killed, or its log says why
	}()
	stop := func() { cancel(); <-ended }
	t.Cleanup(func() {
		stop()
		t.Logf("server log:\n%s", excerpt(logged()))
	})

	for deadline := time.After(runLimit); ; {
		if match := listening.FindStringSubmatch(logged()); match != nil {
			return httpServer{url: "http://127.0.0.1:" + match[1] + "/mcp", port: match[1], stop: stop}
		}
		select {
		case <-ended:
			t.Fatal("the server ended before it listened")
		case <-deadline:
			t.Fatal("the server never listened")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// serveStdio returns the -s value that makes mcptask start the server. The
// test fails if the server or its keeper outlives the work.
func serveStdio(t *testing.T, argv []string) string {
	pids := filepath.Join(newMachine(t).home, "pids")
	t.Cleanup(func() {
		noted, err := os.ReadFile(pids)
		if err != nil {
			t.Errorf("the server was never started: %v", err)
		}
		deadline := time.Now().Add(30 * time.Second)
		for pid := range strings.FieldsSeq(string(noted)) {
			for !t.Failed() && ourProcess(pid) != "" && time.Now().Before(deadline) {
				time.Sleep(50 * time.Millisecond)
			}
			if args := ourProcess(pid); args != "" {
				t.Errorf("process %s is still running: %s", pid, args)
				kill(t, pid)
			}
		}
	})
	return "stdio:" + shellquote.Join(slices.Concat([]string{"sh", filepath.Join(sourceDir, "testdata/tracked.sh"), pids}, argv)...)
}

// ourProcess returns the command line of a process that runs one of the tests'
// programs, and nothing for a zombie or for a stranger that has reused the id.
func ourProcess(pid string) string {
	out, _ := exec.Command("ps", "-ww", "-o", "args=", "-p", pid).Output() // ps fails once the process is gone
	args := strings.TrimSpace(string(out))
	if strings.Contains(args, binDir) || strings.Contains(args, sourceDir) {
		return args
	}
	return ""
}

func kill(t *testing.T, pid string) {
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	if process, err := os.FindProcess(id); err == nil {
		_ = process.Kill() // it may just have ended by itself
	}
}
