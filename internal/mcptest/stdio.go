package mcptest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
)

// Process is one run of a stdio server. The process is only a relay to this [Server],
// so scripts and records work as they do over HTTP. Its tasks die with it.
type Process struct {
	PID, Parent int
	Dir         string
	Env         []string

	conn   *net.TCPConn
	exited chan struct{}
	mu     sync.Mutex
}

// Command returns a command line that runs the server on stdio by starting the test
// binary again. The package's TestMain must call [Relay].
func (s *Server) Command(habits ...Habit) []string {
	self, err := os.Executable()
	if err != nil {
		s.t.Fatal(err)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		s.t.Fatal(err)
	}
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	s.running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			s.running.Go(func() { s.serveProcess(conn) })
		}
	})
	command := []string{self, relayArg, listener.Addr().String()}
	for _, h := range habits {
		command = append(command, string(h))
	}
	return command
}

// Stdio returns [Server.Command] as a value for mcptask's --server.
func (s *Server) Stdio(habits ...Habit) string {
	return "stdio:'" + strings.Join(s.Command(habits...), "' '") + "'"
}

// Processes returns every stdio process started so far, oldest first.
func (s *Server) Processes() []*Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.processes)
}

func (s *Server) serveProcess(conn *net.TCPConn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	p := &Process{conn: conn, exited: make(chan struct{})}
	defer close(p.exited)
	lines := bufio.NewReader(conn)
	if hello, err := lines.ReadBytes('\n'); err != nil || json.Unmarshal(hello, p) != nil {
		return
	}
	client := &session{stream: func(m Object) { p.Stdout(Encode(m)) }}
	s.mu.Lock()
	s.processes = append(s.processes, p)
	s.mu.Unlock()

	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		r, err := parseRequest(line)
		if err != nil {
			s.malformed(line, err)
			continue
		}
		r.Process, r.session, r.ctx = p, client, ctx
		if r.ID == nil || r.Method == "response" {
			s.dispatch(r) // takes effect before whatever follows it
		} else {
			s.running.Go(func() { s.dispatch(r) })
		}
	}
}

// Stdout makes the process print a line on its standard output.
func (p *Process) Stdout(line string) { p.print(toStdout, line) }

// Stderr makes the process print a line on its standard error.
func (p *Process) Stderr(line string) { p.print(toStderr, line) }

func (p *Process) print(stream byte, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = fmt.Fprintf(p.conn, "%c%s\n", stream, line) // the process may have gone
}

// Exit makes the process exit with status 1, after what it was told to print.
func (p *Process) Exit() { _ = p.conn.CloseWrite() }

// Exited reports whether the process has gone.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
