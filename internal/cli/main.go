// Package cli is the command line: flags and help in, records and an exit code
// out. Each command has a file. None of them knows the style of its server.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"mcptask/internal/lifecycle"
	"mcptask/output"
)

// stopLimit is how long a command may take to print its records after a
// timeout or a signal. Only a reader that has stopped reading makes it matter.
const stopLimit = 20 * time.Second

// version is set by the linker in a release.
var version string

// Main runs one command line, and returns its exit code.
func Main(args []string) int {
	ctx, stop := untilSignal()
	defer stop()
	c := &command{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	c.log = output.NewProgress(c.stderr, isTerminal(c.stderr) && os.Getenv("TERM") != "dumb")

	err := c.execute(ctx, args)
	c.log.Status("")
	if reported, ok := errors.AsType[exitCode](err); ok {
		return int(reported)
	}
	if err != nil {
		c.complain("", lifecycle.AsError(err))
	}
	return lifecycle.ExitCode(err)
}

// An exitCode ends a command that has already said what went wrong.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// untilSignal returns a context that the first signal ends. A second one kills.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed pipe is then a write error. Ignoring the signal would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case s := <-signals:
			cancel(lifecycle.Signal{Signal: s})
			// Wrappers such as timeout(1) send one signal twice, to us and to our group.
			time.Sleep(time.Second)
			signal.Stop(signals)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// exitIfStuck ends the process if it outlives ctx for too long.
func exitIfStuck(ctx context.Context) (unhook func() bool) {
	return context.AfterFunc(ctx, func() {
		time.Sleep(stopLimit)
		os.Exit(lifecycle.ExitCode(context.Cause(ctx)))
	})
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func programVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
