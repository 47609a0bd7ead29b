package servers

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
)

// DefaultStateDir returns the state folder that the environment names, or else the usual one.
func DefaultStateDir() string {
	return cmp.Or(os.Getenv("MCPTASK_STATE_DIR"), filepath.Join(stateHome(), "mcptask"))
}

func stateHome() string {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	if dir := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir()
	if home == "" { // A system service has no HOME, and must find the keys of a manual run.
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return filepath.Join(cmp.Or(home, "/"), ".local", "state")
}

// KeyWarning says why a key may not outlast this run, if it may not.
func (p *Pool) KeyWarning() string {
	if p.Options.StateDir == "" && os.Getenv("CI") != "" && os.Getenv("MCPTASK_STATE_DIR") == "" {
		return "in CI, --key holds only if the state folder is kept between runs; set MCPTASK_STATE_DIR to one that is"
	}
	return ""
}
