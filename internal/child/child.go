// Package child runs a stdio server, and leaves none of its processes behind.
package child

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	endOfInputGrace = 200 * time.Millisecond
	terminateGrace  = 2 * time.Second
	tailSize        = 2 << 10
)

// A Process is a running server. Writes go to its standard input and reads
// come from its standard output; the read that finds it gone says why.
type Process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail
	exited chan struct{}
	stop   sync.Once
}

// Environ returns this process's environment without mcptask's own credentials.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "MCPTASK_TOKEN" || name == "MCPTASK_CLIENT_SECRET"
	})
}

// Start runs command in dir, with env added to [Environ].
func Start(command, env []string, dir string) (*Process, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no command to start the server with")
	}
	if _, err := os.Stat(dir); dir != "" && err != nil { // exec would blame the command
		return nil, fmt.Errorf("its working folder: %w", err)
	}
	p := &Process{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.Dir, p.cmd.SysProcAttr = append(Environ(), env...), dir, ownGroup()
	// Pipes of our own, since exec closes its pipes when the command exits, and
	// the command may be a launcher that the server outlives.
	var ours, theirs [3]*os.File
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
		defer theirs[i].Close()
	}
	p.stdin, p.stdout = ours[0], ours[1]
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = theirs[0], theirs[1], theirs[2]
	p.stderr.drain(ours[2])
	if err := p.cmd.Start(); err != nil {
		p.stdin.Close()
		p.stdout.Close()
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	go func() {
		if err := p.cmd.Wait(); err != nil {
			kill(p.cmd.Process) // a helper that holds the pipe would hide the crash
		}
		close(p.exited)
	}()
	return p, nil
}

func (p *Process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

func (p *Process) Read(data []byte) (int, error) {
	n, err := p.stdout.Read(data)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	ending := "closed its output"
	if within(p.exited, time.Second) {
		ending = "ended (" + p.cmd.ProcessState.String() + ")"
	}
	within(p.stderr.drained, endOfInputGrace)
	return n, errors.New("the server " + ending + p.stderr.lastWords())
}

// Close ends the server and whatever it started: by end of input, then by
// asking, then by force.
func (p *Process) Close() error {
	p.stop.Do(func() {
		p.stdin.Close()
		if !within(p.stderr.drained, endOfInputGrace) || !within(p.exited, endOfInputGrace) {
			terminate(p.cmd.Process)
			within(p.stderr.drained, terminateGrace)
		}
		kill(p.cmd.Process)
		within(p.exited, terminateGrace)
		p.stdout.Close()
		p.stderr.pipe.Close()
	})
	return nil
}

func within(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// A tail drains a pipe and keeps the end of it.
type tail struct {
	pipe    *os.File
	drained chan struct{} // closed when no process holds the pipe any more

	mu   sync.Mutex
	last []byte
}

func (t *tail) drain(pipe *os.File) {
	t.pipe, t.drained = pipe, make(chan struct{})
	go func() {
		defer close(t.drained)
		defer pipe.Close()
		_, _ = io.Copy(t, pipe)
	}()
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, data...)
	t.last = slices.Delete(t.last, 0, max(len(t.last)-tailSize, 0))
	return len(data), nil
}

func (t *tail) lastWords() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := bytes.TrimSpace(t.last); len(text) > 0 {
		return "; its last output was:\n" + strings.ToValidUTF8(string(text), "")
	}
	return ""
}
