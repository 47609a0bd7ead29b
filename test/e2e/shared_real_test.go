//go:build interop && unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcptask/test/stores/service"
)

var signals = flag.Int("signals", 40, "how many runs TestRealStores kills or pauses on each store")

// TestRealStores gives each store services of its own, because it ends by crashing them.
func TestRealStores(t *testing.T) {
	each(t, map[string]func(*testing.T) []*service.Service{
		"PostgreSQL": func(t *testing.T) []*service.Service { return []*service.Service{startService(t, service.Postgres)} },
		"MinIO":      func(t *testing.T) []*service.Service { return []*service.Service{startService(t, service.MinIO)} },
		"PgBouncer": func(t *testing.T) []*service.Service {
			postgres := startService(t, service.Postgres)
			return []*service.Service{startService(t, func() (*service.Service, error) { return service.PgBouncer(postgres) }), postgres}
		},
	}, func(t *testing.T, start func(*testing.T) []*service.Service) {
		services := start(t)
		newJournal := func(t *testing.T) sharedJournal {
			url, err := services[0].NewJournal()
			must(t, err)
			return sharedJournal{url: url, env: services[0].Env()}
		}
		for name, test := range sharedCases {
			t.Run(name, func(t *testing.T) { test(t, newJournal(t)) })
		}
		t.Run("kills, pauses and restarts", func(t *testing.T) { survivesSignalsAndRestarts(t, newJournal(t), services) })
	})
}

func startService(t *testing.T, start func() (*service.Service, error)) *service.Service {
	s, err := start()
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// survivesSignalsAndRestarts starts each key on one machine, kills or pauses that
// at a random instant, and runs the key on another. A paused one wakes only when
// the other has ended, so some wake after their claim has been taken from them.
func survivesSignalsAndRestarts(t *testing.T, j sharedJournal, services []*service.Service) {
	f := newFleet(t, j, modern)
	f.server.Add(tool{Name: "work"}, tool{Name: "paid", Idempotent: true})
	arrived := make([]chan struct{}, *signals+2)
	for i := range arrived {
		arrived[i] = make(chan struct{}, 1)
	}
	// This widens the moment in which the server has acted and the client does not know it.
	f.server.On("tools/call", func(r *request) {
		result, err := r.Act()
		i, _ := strconv.Atoi(fmt.Sprint(r.Arguments()["run"]))
		select {
		case arrived[i] <- struct{}{}:
		default:
		}
		time.Sleep(10 * time.Millisecond)
		r.Respond(result, err)
	})
	run := func(i int) *process {
		m := f.runner()
		m.timeout *= 5
		// By default an outage is ridden out for as long as a run may take here, which would pass for a hang.
		return m.start("call", []string{"work", "work", "paid"}[i%3], "run="+strconv.Itoa(i), "--key", strconv.Itoa(i), "--retry-for", "1m")
	}
	var span time.Duration
	for i := range 2 { // The first run makes the table.
		start := time.Now()
		run(*signals + i).wait().ends(0)
		span = time.Since(start)
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	var all []*process
	var waking sync.WaitGroup
	// Each waiting run holds a connection, of which PostgreSQL has 100.
	unfinished := make(chan struct{}, 60)
	restarts := 0
	for i := range *signals {
		unfinished <- struct{}{}
		first := run(i)
		window := span
		if random.IntN(2) == 0 { // Half of the signals come while the handle is on its way to the store.
			window = 20 * time.Millisecond
			select {
			case <-arrived[i]:
			case <-first.done:
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(window))))
		if i%20 == 10 {
			restarted := services[restarts%len(services)]
			restarted.Crash()
			must(t, restarted.Start())
			restarts++
		}
		first.signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP}[random.IntN(2)])
		second := run(i)
		all = append(all, first, second)
		waking.Go(func() {
			<-second.done
			<-first.signal(syscall.SIGCONT).done
			<-unfinished
		})
	}
	waking.Wait()
	for _, p := range all {
		o := p.wait().exits(0, killed, exitUnreachable, exitUnknown)
		pausedPastItsTimeout := strings.Contains(o.stderr, "--request-timeout")
		if o.code == exitUnreachable && !pausedPastItsTimeout {
			t.Log(o.args, o.says("is unavailable").stderr) // A restart must never pass for a lasting fault.
		}
	}

	counts := map[string]int{}
	for i := range *signals {
		last, n := run(i).wait().exits(0, exitUnknown), submissionsOf(f.server, strconv.Itoa(i))
		sawSuccess := all[2*i].wait().code == 0 || all[2*i+1].wait().code == 0
		if n > 1 || last.code == 0 && n == 0 || last.code != 0 && (i%3 == 2 || sawSuccess) {
			last.fatalf("seed %d, run %d: %d submissions", *seed, i, n)
		}
		counts[fmt.Sprintf("exit %d then %d, with %d submitted", all[2*i+1].wait().code, last.code, n)]++
	}
	t.Logf("%d signals and %d restarts: %v", *signals, restarts, counts)
}
