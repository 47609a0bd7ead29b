//go:build unix

package service

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres starts a server with the default settings, and logins by SCRAM.
func Postgres() (*Service, error) {
	s, err := newService()
	if err == nil {
		err = s.writeFile("password", Password)
	}
	if err != nil {
		return nil, err
	}
	initdb := unprivileged(s.command("initdb", "--no-sync", "-D", "data", "-U", User, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"))
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w; .ci/run install installs it\n%s", err, output)
	}
	s.prepare = func() *exec.Cmd {
		cmd := unprivileged(s.command("postgres", "-D", "data", "-p", strconv.Itoa(s.Port), "-h", "127.0.0.1", "-k", ""))
		cmd.Path = filepath.Join(filepath.Dir(initdb.Path), "postgres")
		cmd.Args[0] = cmd.Path
		return cmd
	}
	s.crash = syscall.SIGQUIT
	s.isReady = func() error { return Execute(s.databaseURL("postgres"), "SELECT 1") }
	s.newPlace = func(name string) (string, error) {
		return s.databaseURL(name), Execute(s.databaseURL("postgres"), "CREATE DATABASE "+name)
	}
	return s, s.Start()
}

// PgBouncer starts a pooler in front of a server, which gives each transaction any of its connections.
func PgBouncer(postgres *Service) (*Service, error) {
	s, err := newService()
	if err != nil {
		return nil, err
	}
	settings := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 5
max_client_conn = 500
server_idle_timeout = 2
server_login_retry = 1
`, postgres.Port, s.Port)
	if err := errors.Join(s.writeFile("pgbouncer.ini", settings), s.writeFile("users.txt", fmt.Sprintf("%q %q\n", User, Password))); err != nil {
		return nil, err
	}
	s.prepare = func() *exec.Cmd { return unprivileged(s.command("pgbouncer", "pgbouncer.ini")) }
	s.isReady = func() error { return Execute(s.databaseURL("postgres"), "SELECT 1") }
	s.newPlace = func(name string) (string, error) {
		_, err := postgres.newPlace(name)
		return s.databaseURL(name), err
	}
	return s, s.Start()
}

func (s *Service) databaseURL(name string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s", User, Password, s.address(), name)
}

// Execute runs SQL in the database at a URL.
func Execute(url, statements string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, statements).Close()
}
