package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal runs a shell script with job control on a terminal at which typed
// has been typed, and returns its exit code. $0 is the binary.
func (m machine) onTerminal(script, typed string) int {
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
	return cmd.ProcessState.ExitCode()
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
