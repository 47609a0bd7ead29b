package shared_test

import (
	"strings"
	"testing"

	"mcptask/internal/store/shared"
)

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"/var/lib/hunter2":                                   "MCPTASK_STATE_DIR",
		"mysql://u:hunter2@127.0.0.1/db":                     "postgres:// or s3://",
		"host=127.0.0.1 password=hunter2":                    "postgres:// or s3://",
		"postgres://u:a@hunter2@127.0.0.1/db":                "%40",
		"postgres://u:12/hunter2@127.0.0.1/db":               "%2F",
		"postgres://u:hunter2%zz@127.0.0.1/db":               "%25",
		"postgres://u:hunter2/db":                            "invalid port",
		"postgres://u:hunter2@127.0.0.1/db?sslmode=hunter2":  "TLS",
		"postgres://127.0.0.1/db?password=a&hunter2":         "the form is",
		"postgres://127.0.0.1/db?sslrootcert=/nowhere/a.pem": "/nowhere/a.pem",
		"s3://key:hunter2@bucket/prefix":                     "AWS_*",
		"s3://bucket/prefix?secret=hunter2":                  "AWS_*",
		"s3:///prefix":                                       "no valid bucket",
		"s3://my bucket":                                     "no valid bucket",
		"s3://bucket/../other":                               "prefix",
	} {
		_, err := shared.Open(url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want %q", url, err, want)
		}
	}
}

func TestTheAddressLeavesTheLoginOut(t *testing.T) {
	for _, url := range []string{
		"postgres://u:p%40ss@127.0.0.1:6432/db?sslmode=disable",
		" PostgreSQL://127.0.0.1:6432/db?user=me@example.org&password=hunter2\n",
	} {
		s, err := shared.Open(url)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Entries.Path("a/b"); got != "postgres://127.0.0.1:6432/db/journal/a/b" {
			t.Errorf("%s has the path %s", url, got)
		}
	}
}
