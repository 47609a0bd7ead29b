package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcptask/internal/mcptest"
)

// onTerminal runs a shell script with job control on a terminal at which typed
// has been typed, and returns its exit code. $0 is the binary.
func (m machine) onTerminal(script, typed string) int {
	code, _ := m.watchTerminal(script, typed)
	return code
}

// watchTerminal also returns what the terminal was sent. A script's standard output goes there with >&2.
func (m machine) watchTerminal(script, typed string) (code int, shown string) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(m.t, err)
	defer keyboard.Close()
	must(m.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(m.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(m.t, err)
	defer terminal.Close()
	_, err = keyboard.WriteString(typed)
	must(m.t, err)

	ctx, cancel := context.WithTimeout(m.t.Context(), m.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-mc", script, binary)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = m.dir, m.environ(), terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	_ = cmd.Run() // the exit code tells
	terminal.Close()
	text, _ := io.ReadAll(keyboard) // It ends with an error, since the other side is closed.
	return cmd.ProcessState.ExitCode(), string(text)
}

func TestTerminalPrompts(t *testing.T) {
	t.Parallel()
	s, m := askers["modern task"].setup(t, confirm)
	if code := m.onTerminal(`"$0" call ask`, "y\n"); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	wantJSON(t, only(t, s).Answers(), `{"confirm":{"content":{"approved":true}}}`)
}

func TestTerminalIsNotReadFromTheBackground(t *testing.T) {
	t.Parallel()
	s, m := askers["modern task"].setup(t, confirm)
	if code := m.onTerminal(`"$0" call ask & wait $!`, "y\n"); code != exitInput {
		t.Fatalf("exit code %d, want the question parked", code)
	}
	wantNoAnswer(t, s)
}

func TestTerminalShowsABatchByRows(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "picture", Plain: true, Result: mcptest.Parse(`{"content":[{"type":"image", "mimeType":"image/png", "data":"cGl4ZWxz"}]}`)})
	m.write("rows", `[{"tool":"echo"}, {"tool":"fail"}, {"tool":"picture"}]`)
	_, shown := m.with("TERM", "dumb").watchTerminal(`"$0" batch rows --ordered >&2`, "")
	for _, want := range []string{"✓ line 1: tool=echo\r\n  {", "X line 2: tool=fail\r\n  the work blew up\r\n", "cGl4ZWxz", "2 ok, 1 failed\r\n"} {
		if strings.Count(shown, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, shown)
		}
	}
}
