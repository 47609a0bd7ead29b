package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"mcptask/internal/child"
)

// spawn starts a keeper and connects to it. The keeper closes its standard
// output once it listens, or says there why it cannot. Until we close its
// standard input, it waits for us.
func spawn(ctx context.Context, config Config) (*pipe, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, Command)
	cmd.Env, cmd.SysProcAttr = child.Environ(), detached()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the server's keeper: %w", err)
	}
	exited := make(chan error, 1)
	defer func() {
		stdin.Close()
		go func() { exited <- cmd.Wait() }()
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { stdout.Close() })()

	_ = json.NewEncoder(stdin).Encode(config) // a keeper that has died fails below
	if complaint, _ := io.ReadAll(stdout); len(complaint) > 0 {
		return nil, errors.New(string(complaint))
	}
	p, err := connect(ctx, config.Socket, startedIt)
	if err == nil {
		p.exited = exited
	}
	return p, err
}
