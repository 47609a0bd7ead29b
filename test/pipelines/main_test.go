//go:build interop && linux

// Package pipelines drives the built mcptask binary, with its built-in profiles, against the
// job servers of GitLab, Argo CD, CircleCI and Desktop Commander. It needs Node 22 and unshare:
//
//	npm ci --prefix test/pipelines
//	go test -tags interop ./test/pipelines
//
// Some of these servers contact their makers when they start. So the tests run in a network
// namespace that has only loopback, where stand-ins play the services behind the servers.
package pipelines

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// binaryVariable names the built mcptask, and is set only inside the namespace.
const binaryVariable = "PIPELINES_TEST_BINARY"

func TestMain(m *testing.M) {
	if os.Getenv(binaryVariable) == "" {
		if err := buildAndRunIsolated(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := raiseLoopback(); err != nil {
		log.Fatal("raising loopback: ", err)
	}
	m.Run()
}

// buildAndRunIsolated runs this test binary again in new namespaces. The one for processes ends
// every server and job with the tests, and its first process is a shell, which reaps orphans.
func buildAndRunIsolated() error {
	if _, err := os.Stat("node_modules"); err != nil {
		return fmt.Errorf("run npm ci in test/pipelines first: %w", err)
	}
	dir, err := os.MkdirTemp("", "pipelines")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "mcptask")
	if out, err := exec.Command("go", "build", "-o", binary, "mcptask/cmd/mcptask").CombinedOutput(); err != nil {
		return fmt.Errorf("building mcptask: %w\n%s", err, out)
	}
	isolate := []string{"--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", `"$@"; exit`, "sh"}
	tests := exec.Command("unshare", append(isolate, os.Args...)...)
	tests.Env = append(os.Environ(), binaryVariable+"="+binary, "TMPDIR="+dir)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
