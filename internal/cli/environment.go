package cli

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

func stateDir() string {
	dir := os.Getenv("MCPTASK_STATE_DIR")
	if dir == "" {
		dir = filepath.Join(stateHome(), "mcptask")
	}
	absolute, _ := filepath.Abs(dir) // a keeper gets it too
	return cmp.Or(absolute, dir)
}

func stateHome() string {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	if dir := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir()
	if home == "" { // as in a system service, which must find the keys of a manual run
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return filepath.Join(cmp.Or(home, "/"), ".local", "state")
}

// traceContext is the W3C trace context of the environment, if it has a valid one.
func traceContext() map[string]string {
	parent := strings.TrimSpace(os.Getenv("TRACEPARENT"))
	if parent == "" || !regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`).MatchString(parent) {
		return nil
	}
	meta := map[string]string{"traceparent": parent}
	if state := os.Getenv("TRACESTATE"); state != "" {
		meta["tracestate"] = state
	}
	return meta
}
