//go:build unix

package keeper

import (
	"os"
	"strconv"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

func isPrivate(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && info.Mode().Perm() == 0o700 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// detached returns what keeps a keeper away from our terminal and its signals.
// It also keeps from it the descriptors that we inherited: a caller may be
// waiting for such a pipe to close, or hold a lock by one.
func detached() *syscall.SysProcAttr {
	open, _ := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, _ := strconv.Atoi(file.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return &syscall.SysProcAttr{Setsid: true}
}
