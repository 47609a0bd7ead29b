//go:build unix

package keeper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSilentKeeperIsEnded(t *testing.T) {
	program := filepath.Join(t.TempDir(), "silent")
	if err := os.WriteFile(program, []byte("#!/bin/sh\nexec sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	k, err := startProcess(launch{Config: Config{Program: program}})
	if err != nil {
		t.Fatal(err)
	}
	_, err = k.awaitReadiness(t.Context(), time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "said nothing for 1ms") {
		t.Errorf("got %v, want an error that names the time", err)
	}
	k.release()
	if err := <-k.exited; err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the keeper ended with %v, want it killed", err)
	}
}
