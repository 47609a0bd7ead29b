//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestExampleClientKilledAndRunAgain(t *testing.T) {
	example := binary + "-client"
	if out, err := exec.Command("go", "build", "-o", example, "mcptask/examples/client").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	in(t, styles, func(t *testing.T, s *server, m machine) {
		command := func() *exec.Cmd {
			cmd := exec.CommandContext(t.Context(), example, s.URL, "hold", `{"scene":7}`, "k")
			cmd.Env = m.environ()
			return cmd
		}
		first, waits := command(), polled(s)
		must(t, first.Start())
		eventually(t, "it waits", waits)
		must(t, first.Process.Kill())
		_ = first.Wait() // It was killed.

		only(t, s).Finish()
		if out, err := command().CombinedOutput(); err != nil || !strings.Contains(string(out), `"scene":7`) {
			t.Fatalf("%v\n%s", err, out)
		}
		m.run(words("call hold scene:=7 --key k")...).ends(0).has(`{"replayed":true}`)
		only(t, s)
	})
}
