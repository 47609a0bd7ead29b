//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

var (
	kills = flag.Int("kills", 60, "how many runs TestKilledAtRandomInstants kills")
	seed  = flag.Uint64("seed", 1, "the seed of the instants at which runs are killed")
)

// The test is not parallel, so that the run it measures is as long as those it kills.
func TestKilledAtRandomInstants(t *testing.T) {
	type target struct {
		server  *server
		machine machine
		span    time.Duration
	}
	var targets []target
	for _, c := range []config{modern, legacy, jobs} {
		s, m := setup(t, c)
		s.Add(tool{Name: "work"}, tool{Name: "paid", Idempotent: true})
		// Widen the moment in which the server has acted and the client does not know it.
		s.On("tools/call", func(r *request) {
			result, err := r.Act()
			time.Sleep(10 * time.Millisecond)
			r.Respond(result, err)
		})
		start := time.Now()
		m.run("call", "work", "--key", "measure").ends(0)
		targets = append(targets, target{s, m, time.Since(start)})
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	counts := map[string]int{}
	for i := range *kills {
		tt, name, key := targets[i%len(targets)], []string{"work", "paid"}[i%2], strconv.Itoa(i)
		args := []string{"call", name, "run=" + key, "--key", key}
		// Squaring favours the start of the run, where the durable steps are.
		delay := time.Duration(math.Pow(random.Float64(), 2) * float64(tt.span))

		p := tt.machine.start(args...)
		time.Sleep(delay)
		first := p.signal(syscall.SIGKILL).wait().exits(killed, 0)
		second := tt.machine.run(args...).exits(0, exitUnknown)
		r := second.ends(second.code)

		n := submissionsOf(tt.server, key)
		if n > 1 || second.code == 0 && n == 0 || second.code != 0 && (name == "paid" || first.code == 0) {
			second.fatalf("seed %d, run %d, killed after %v (exit %d): %d submissions", *seed, i, delay, first.code, n)
		}
		switch {
		case first.code == 0:
			counts["finished before the kill"]++
		case second.code == exitUnknown:
			counts[fmt.Sprintf("exit 8, with %d submitted", n)]++
		case r.fields["replayed"] == true:
			counts["attached to the first run"]++
		default:
			counts["sent by the second run"]++
		}
	}
	for _, ending := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d  %s", counts[ending], ending)
	}

	// A killed run's call may have been served after its rerun was checked.
	for i := range *kills {
		if n := submissionsOf(targets[i%len(targets)].server, strconv.Itoa(i)); n > 1 {
			t.Errorf("seed %d, run %d: %d submissions", *seed, i, n)
		}
	}
}

func submissionsOf(s *server, run string) (n int) {
	for _, task := range s.Submissions() {
		if task.Arguments["run"] == run {
			n++
		}
	}
	return n
}
