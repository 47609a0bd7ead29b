//go:build unix

package answer

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes cancelling cmd end what it started, too. That takes
// a process group of its own, from which it cannot read the terminal.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
