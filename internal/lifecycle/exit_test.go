package lifecycle

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
)

func TestExitCode(t *testing.T) {
	for _, c := range []struct {
		err  error
		want int
	}{
		{nil, 0},
		{Errorf(client.Failure, "x"), 1},
		{Errorf("a kind from a later release", "x"), 1},
		{errors.New("x"), 2},
		{&journal.FormatError{Newer: true}, 2},
		{Errorf(InputRequired, "x"), 3},
		{Errorf(client.Unauthorised, "x"), 4},
		{fmt.Errorf("wrapped: %w", Errorf(client.Unreachable, "x")), 5},
		{Errorf(client.NotFound, "x"), 6},
		{Errorf(Cancelled, "x"), 7},
		{Errorf(client.OutcomeUnknown, "x"), 8},
		{&journal.FormatError{}, 8},
		{Errorf(Output, "x"), 9},
		{TimedOut(time.Second), 124},
		{Signal{os.Interrupt}, 130},
		{Signal{syscall.SIGTERM}, 143},
	} {
		if got := ExitCode(c.err); got != c.want {
			t.Errorf("%#v exits %d, want %d", c.err, got, c.want)
		}
	}
}

func TestGravest(t *testing.T) {
	order := []int{130, 8, 1, 7, 6, 4, 5, 9, 3, 124, 0}
	for i, graver := range order {
		for _, milder := range order[i:] {
			if Gravest(graver, milder) != graver || Gravest(milder, graver) != graver {
				t.Errorf("%d does not outrank %d", graver, milder)
			}
		}
	}
}
