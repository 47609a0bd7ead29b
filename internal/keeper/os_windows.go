package keeper

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

// isPrivate relies on the temporary folder being the user's own.
func isPrivate(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir()
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}
