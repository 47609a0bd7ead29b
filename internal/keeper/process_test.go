//go:build linux || darwin

package keeper

import (
	"os"
	"os/exec"
	"testing"
)

func socketOf(tag string) string { return "/tmp/mcptask-0/0123456789ab-" + tag + socketSuffix }

func TestAKeeperIsDeadOnlyIfItsProcessIs(t *testing.T) {
	if IsDead(socketOf(ownTag())) {
		t.Error("a living process whose socket is missing is taken for dead")
	}
	if !IsDead(socketOf(processTag(os.Getpid(), "an earlier start"))) {
		t.Error("a process is taken for the one that had its id before")
	}

	cmd := exec.Command("sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	started, err := startTime(cmd.Process.Pid)
	if err != nil {
		t.Error(err)
	}
	socket := socketOf(processTag(cmd.Process.Pid, started))
	wasDead := IsDead(socket)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if wasDead || !IsDead(socket) {
		t.Errorf("dead before the kill: %t, and after it: %t", wasDead, IsDead(socket))
	}
}
