//go:build interop

package interop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// runLimit only catches hangs; it is far above what any run needs.
const runLimit = 90 * time.Second

// A machine is a home folder with a journal of its own and an environment that
// inherits nothing but PATH.
type machine struct {
	t     *testing.T
	home  string
	runs  int
	limit time.Duration // of one run
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	// Not t.TempDir: the keeper's socket path must fit in about 100 bytes.
	home, err := os.MkdirTemp("/tmp", "mt")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	return &machine{t: t, home: home, limit: runLimit}
}

// command prepares a program to run on the machine until ctx ends.
func (m *machine) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = m.home
	cmd.Env = []string{
		"PATH=" + binDir + ":" + nodeDir + ":" + os.Getenv("PATH"),
		"HOME=" + m.home,
		"TMPDIR=" + m.home,
		"MCPTASK_STATE_DIR=" + filepath.Join(m.home, "state"),
	}
	// A background process that holds on to the output would hang a shell's $(...).
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// run runs mcptask and requires the exit code.
func (m *machine) run(exit int, args ...string) output {
	m.t.Helper()
	return m.pipe("", exit, args...)
}

// pipe is run with standard input.
func (m *machine) pipe(stdin string, exit int, args ...string) output {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), m.limit)
	defer cancel()

	m.runs++
	trace := filepath.Join(m.home, fmt.Sprintf("trace-%d.jsonl", m.runs))
	cmd := m.command(ctx, append([]string{filepath.Join(binDir, "mcptask"), "--trace", trace}, args...)...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()

	frames, _ := os.ReadFile(trace) // a run that sent nothing may leave none
	m.t.Logf("$ mcptask %s\nstdout:\n%s\nstderr:\n%s\ntrace:\n%s", strings.Join(args, " "),
		excerpt(stdout.String()), excerpt(stderr.String()), excerpt(string(frames)))
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		m.t.Fatalf("mcptask did not end cleanly: %v", err)
	}
	if got := cmd.ProcessState.ExitCode(); got != exit {
		m.t.Fatalf("exit %d, want %d", got, exit)
	}
	return output{m.t, stdout.String()}
}

// excerpt shortens text for the log of a failed test.
func excerpt(text string) string {
	const maxLines, maxWidth = 60, 700
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > maxLines {
		lines[maxLines/2] = "..."
		lines = append(lines[:maxLines/2+1], lines[len(lines)-maxLines/2:]...)
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("  %.*s", maxWidth, line)
	}
	return strings.Join(lines, "\n")
}
