//go:build interop && unix

// Package stores tests shared journals on real PostgreSQL, PgBouncer and MinIO.
package stores

import (
	"log"
	"os"
	"strings"
	"testing"

	"mcptask/internal/store/shared"
	"mcptask/test/stores/service"
)

// These services are shared by the tests that do not crash them.
var postgres, pgBouncer, minIO *service.Service

func TestMain(m *testing.M) {
	if err := runWithServices(m); err != nil {
		log.Fatal(err)
	}
}

func runWithServices(m *testing.M) (err error) {
	if postgres, err = service.Postgres(); err != nil {
		return err
	}
	defer postgres.Close()
	if pgBouncer, err = service.PgBouncer(postgres); err != nil {
		return err
	}
	defer pgBouncer.Close()
	if minIO, err = service.MinIO(); err != nil {
		return err
	}
	defer minIO.Close()
	for _, variable := range minIO.Env() {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
	m.Run()
	return nil
}

func onEachStore(t *testing.T, test func(*testing.T, *service.Service)) {
	t.Run("PostgreSQL", func(t *testing.T) { test(t, postgres) })
	t.Run("PgBouncer", func(t *testing.T) { test(t, pgBouncer) })
	t.Run("MinIO", func(t *testing.T) { test(t, minIO) })
}

func newJournal(t *testing.T, s *service.Service) (url string) {
	t.Helper()
	url, err := s.NewJournal()
	must(t, err)
	return url
}

func open(t *testing.T, url string) *shared.Store {
	t.Helper()
	s, err := shared.Open(url)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
