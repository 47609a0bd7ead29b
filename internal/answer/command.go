package answer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/kballard/go-shellquote"

	"mcptask/internal/textfile"
)

const (
	maxCommandOutput = 16 << 20
	// pipeGrace is how long the command's children may hold its output open
	// once it has ended.
	pipeGrace = time.Second
)

// commandSource answers by --answer-cmd.
func commandSource(o Options) (source, error) {
	if o.Command == "" {
		return nil, nil
	}
	words, err := shellquote.Split(o.Command)
	if err != nil {
		return nil, fmt.Errorf("--answer-cmd: %w", err)
	}
	if len(words) == 0 {
		return nil, errors.New("--answer-cmd: the command is empty")
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, fmt.Errorf("--answer-cmd: %w", err)
	}
	return script(func(ctx context.Context, input []byte) ([]byte, error) {
		return runCommand(ctx, o, words, input)
	}).source("--answer-cmd"), nil
}

func runCommand(ctx context.Context, o Options, words []string, input []byte) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &boundedBuffer{overflow: stop}

	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(input, '\n')), stdout, o.Stderr
	cmd.Env, cmd.WaitDelay = o.Env, pipeGrace
	if o.Terminal != nil && o.Terminal.attended() {
		defer o.Terminal.pause()() // the command may talk to the user
	} else {
		killWithChildren(cmd)
	}

	err := cmd.Run()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s: %w", words[0], err)
	}
	return textfile.ReadAll(&stdout.buf, "the command's output")
}

// A boundedBuffer collects up to maxCommandOutput bytes.
type boundedBuffer struct {
	buf      bytes.Buffer
	overflow func(error)
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buf.Len()+len(p) > maxCommandOutput {
		err := fmt.Errorf("its output is larger than the limit of %d MiB", maxCommandOutput>>20)
		b.overflow(err)
		return 0, err
	}
	return b.buf.Write(p)
}
