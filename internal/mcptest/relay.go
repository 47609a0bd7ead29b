package mcptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
)

// Habit is a way in which a stdio server's process is hard to end.
type Habit string

// The habits.
const (
	Stubborn Habit = "stubborn" // ignores the end of its input, and SIGTERM
	Launched Habit = "launched" // runs as the child of a launcher, as under npx
)

const (
	relayArg = "mcptest-relay"

	// Each line sent to the relay begins with where it goes.
	toStdout = '1'
	toStderr = '2'
)

// Relay must be called first in TestMain. In a process started by a [Server.Command] it
// becomes the stdio server and never returns; in any other it does nothing. Whatever its
// habits, that process ends with the test that owns the server.
func Relay() {
	if len(os.Args) < 3 || os.Args[1] != relayArg {
		return
	}
	run := relay
	if slices.Contains(os.Args, string(Launched)) {
		run = launch
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "mcptest:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func launch() error {
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return arg == string(Launched) })
	cmd := exec.Command(os.Args[0], args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func relay() error {
	stubborn := slices.Contains(os.Args, string(Stubborn))
	if stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	conn, err := net.Dial("tcp", os.Args[2])
	if err != nil {
		return err
	}
	dir, _ := os.Getwd()
	if err := json.NewEncoder(conn).Encode(&Process{PID: os.Getpid(), Parent: os.Getppid(), Dir: dir, Env: os.Environ()}); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		if !stubborn {
			os.Exit(0)
		}
	}()
	for lines := bufio.NewReader(conn); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("told to exit: %w", err)
		}
		out := os.Stdout
		if line[0] == toStderr {
			out = os.Stderr
		}
		_, _ = out.Write(line[1:]) // a server does not mind being unheard
	}
}
