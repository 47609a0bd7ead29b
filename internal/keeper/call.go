package keeper

import (
	"context"
	"encoding/json"
	"io"
)

// The keeper of a detached call has no socket. It is the call's sender, and other
// commands reach it through the journal, as they do any sender.

// StartCall starts a keeper that passes order to [Parts.SendCall], and has read take
// what that prints. When ctx ends, the keeper is asked to call the order off.
func StartCall(ctx context.Context, program string, order json.RawMessage, read func(io.Reader) error) error {
	k, err := startProcess(launch{Config: Config{Program: program}, Call: order})
	if err != nil {
		return err
	}
	defer k.release()
	defer context.AfterFunc(ctx, func() { k.stdin.Close() })()
	return read(k.stdout)
}

func serveCall(ctx context.Context, order json.RawMessage, stdin io.Reader, stdout io.WriteCloser, parts Parts) error {
	commandLeft := make(chan struct{})
	go func() {
		defer close(commandLeft)
		_, _ = io.Copy(io.Discard, stdin)
	}()
	return parts.SendCall(ctx, order, commandLeft, stdout)
}
