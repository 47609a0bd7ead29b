package output

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		p := NewProgress(&screen, true)
		expect := func(step, want string) {
			t.Helper()
			synctest.Wait()
			p.mu.Lock() // the redraw timer writes from another goroutine
			defer p.mu.Unlock()
			if screen.String() != want {
				t.Errorf("%s: wrote %q, want %q", step, screen.String(), want)
			}
			screen.Reset()
		}

		p.Status("one")
		p.Status("two")
		p.Status("three")
		expect("a burst", "one")
		time.Sleep(redrawInterval)
		expect("the last of it", eraseLine+"three")

		p.Line("done")
		expect("a line", eraseLine+"done\nthree")

		outer, inner := p.Pause(), p.Pause()
		p.Status(strings.Repeat("界", 50))
		inner()
		inner()
		time.Sleep(time.Second)
		expect("paused", eraseLine)
		outer()
		expect("resumed", strings.Repeat("界", 39)+"…")

		p.Status("late")
		p.Status("")
		time.Sleep(time.Second)
		expect("cleared", eraseLine)
	})
}
