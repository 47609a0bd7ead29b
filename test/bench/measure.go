//go:build unix

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A command is a program and its arguments.
type command []string

// A machine is a state folder, with the benchmark's server as the default one.
type machine struct {
	*bench
	state string
}

func (b *bench) newMachine() machine {
	b.states++
	return machine{b, filepath.Join(b.dir, fmt.Sprint("state-", b.states))}
}

func (m machine) ours(args ...string) command { return append(command{m.mcptask, "-q"}, args...) }

func (m machine) prepare(c command, stdin string) *exec.Cmd {
	cmd := exec.Command(c[0], c[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.dir, "MCPTASK_STATE_DIR=" + m.state, "MCPTASK_SERVER=" + m.server.URL}
	if stdin != "" {
		cmd.Stdin = bytes.NewReader([]byte(stdin))
	}
	return cmd
}

// execute returns how long the command took, which must succeed.
func execute(cmd *exec.Cmd) time.Duration {
	if cmd.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Panicf("%.200s: %v", cmd, err)
	}
	return time.Since(start)
}

func (m machine) output(c command) string {
	var out bytes.Buffer
	cmd := m.prepare(c, "")
	cmd.Stdout = &out
	execute(cmd)
	return string(bytes.TrimSpace(out.Bytes()))
}

// medians runs the commands in turns, so that a change in the machine's load hits all alike.
func medians(rounds int, commands ...func() *exec.Cmd) []time.Duration {
	times := make([][]time.Duration, len(commands))
	for range rounds {
		for i, prepare := range commands {
			times[i] = append(times[i], execute(prepare()))
		}
	}
	middle := make([]time.Duration, len(commands))
	for i := range commands {
		middle[i] = median(times[i])
	}
	return middle
}

func (m machine) timed(c command) func() *exec.Cmd {
	return func() *exec.Cmd { return m.prepare(c, "") }
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// launchCommand has a fresh copy of this program start what is to be weighed:
// a process's peak memory counts that of its parent at the time it started.
const launchCommand = "launch"

// weigh returns the command's time, and its peak memory in MiB.
func (m machine) weigh(c command, stdin string) (time.Duration, float64) {
	report := filepath.Join(m.dir, "peak")
	took := execute(m.prepare(append(command{must(os.Executable()), launchCommand, report}, c...), stdin))
	var peak float64
	must(fmt.Sscan(string(must(os.ReadFile(report))), &peak))
	if runtime.GOOS == "darwin" {
		return took, peak / (1 << 20)
	}
	return took, peak / (1 << 10)
}

func launch(args []string) int {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdin = os.Stdin
	execute(cmd)
	if err := os.WriteFile(args[0], fmt.Append(nil, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), 0o600); err != nil {
		log.Panic(err)
	}
	return 0
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func versus(a, b time.Duration) string {
	return fmt.Sprintf("%.1f ms against %.1f ms", a.Seconds()*1000, b.Seconds()*1000)
}
