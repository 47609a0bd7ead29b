package journal

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A flag is an empty file in shared memory.
const flagDir = "/dev/shm"

func flagPath(name string) string { return flagDir + "/mcptask-" + name }

// Raise implements [Flags].
func (Dir) Raise(name string) {
	var mount unix.Statfs_t
	if unix.Statfs(flagDir, &mount) != nil || mount.Type != unix.TMPFS_MAGIC {
		return
	}
	if f, err := os.OpenFile(flagPath(name), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	}
}

// Lower implements [Flags].
func (d Dir) Lower(name string) error {
	if err := unix.Unlink(flagPath(name)); err != nil && d.IsUp(name) {
		return err
	}
	return nil
}

// IsUp implements [Flags]. Anybody can make a file there, so it must be ours.
func (Dir) IsUp(name string) bool {
	info, err := os.Lstat(flagPath(name))
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
