//go:debug randseednop=0

package sim

import (
	"flag"
	"fmt"
	jitter "math/rand"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

var (
	seedFlag      = flag.Uint64("seed", 0, "replay only the schedule with this seed")
	schedulesFlag = flag.Uint64("schedules", 2_500, "how many schedules to run without -short")
)

const maxFailures = 5

func TestSchedules(t *testing.T) {
	// Goroutines take turns here, and the live heap is tiny: more threads and
	// eager collection would only cost time.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	if *seedFlag != 0 {
		w := simulate(t, *seedFlag)
		t.Logf("%+v\n%s", w.scenario, strings.Join(w.history, "\n"))
		report(t, w)
		return
	}
	schedules := *schedulesFlag
	if testing.Short() {
		schedules = 150
	}
	reached, failures := map[string]uint64{}, 0
	for seed := uint64(1); seed <= schedules; seed++ {
		w := simulate(t, seed)
		for what := range w.reached {
			reached[what]++
		}
		if report(t, w) {
			if failures++; failures == maxFailures {
				t.FailNow()
			}
		}
	}
	// Invariants say nothing of what the schedules never come by.
	for _, what := range landmarks() {
		t.Logf("%6d %s", reached[what], what)
		if least := schedules / 500; reached[what] < least {
			t.Errorf("only %d of %d schedules reach %q, want %d", reached[what], schedules, what, least)
		}
	}
}

func landmarks() []string {
	all := []string{
		"a key is replayed", "a lock is contended", "a record is followed elsewhere", "an outage",
		"a repeat is absorbed by its idempotency key", "failed work is retried", "an intent is found unsent",
		"fault: full disk", "fault: stale notification", "fault: foreign notification",
		"modern: exit 3", "legacy: exit 3", "an id is found reused", "a new id is denied", "a failure comes with misleading words",
		"prepared to sending", "sending to prepared", "sending to asking", "sending to running", "sending to outcome_unknown", "sending to ended",
		"asking to prepared", "asking to running", "running to missing", "running to ended", "outcome_unknown to sending",
	}
	for _, f := range allFaults {
		all = append(all, "fault: "+string(f))
	}
	for _, effect := range []string{"lock", "write", "print", "send " + theTool, "receive " + theTool} {
		all = append(all, "a crash before: "+effect)
	}
	for _, s := range styles {
		for _, exit := range []int{0, 1, 2, 5, 7, 8, 124, 143} {
			all = append(all, fmt.Sprintf("%s: exit %d", s, exit))
		}
		for _, exit := range []int{0, 1, 7, 8} {
			all = append(all, fmt.Sprintf("%s: rerun exits %d", s, exit))
		}
	}
	return all
}

// simulate runs one schedule. No other may run meanwhile, since the backoff
// library takes its jitter from the global source.
func simulate(t *testing.T, seed uint64, changes ...func(*world)) (w *world) {
	defer func() {
		if r := recover(); r != nil { // synctest found goroutines that can never go on
			t.Fatalf("seed %d: %v", seed, r)
		}
	}()
	jitter.Seed(int64(seed)) //nolint:staticcheck // there is no other way to reach that source
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed, newScenario(rand.New(rand.NewPCG(seed, 0))))
		for _, change := range changes {
			change(w)
		}
		var storm sync.WaitGroup
		for _, c := range w.commands {
			p := w.spawn(c)
			storm.Go(func() { p.run() })
		}
		storm.Wait()
		w.calm.Store(true)
		switch {
		case w.restarts:
			w.checkReuse()
		case chance(w.dice("order"), 0.5):
			w.checkRerun() // perhaps while late requests are on their way
			w.checkHandles()
		default:
			w.checkHandles()
			w.checkRerun()
		}
		w.late.Wait()
	})
	return w
}

func report(t *testing.T, w *world) (failed bool) {
	t.Helper()
	if len(w.violations) > 0 {
		t.Errorf("seed %d (%s, %s): %s", w.seed, w.style, w.shape, w.violations[0])
	}
	return len(w.violations) > 0
}
