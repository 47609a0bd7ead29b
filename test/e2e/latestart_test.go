//go:build unix

package e2e

import (
	"os"
	"syscall"
	"testing"
)

// startHeld starts a wait, and holds it after it has found its work in the journal and
// before its first look, by giving it a pipe as its file of answers.
func startHeld(m machine, id string) (p *process, release func()) {
	m.t.Helper()
	path := m.path("answers")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		m.t.Fatal(err)
	}
	p = m.start("wait", id, "--answers", path)
	var pipe *os.File
	p.until("it reads its answers", func() bool {
		if pipe == nil {
			pipe, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0) // This fails until there is a reader.
		}
		return pipe != nil
	})
	return p, func() {
		_, _ = pipe.WriteString("{}") // The command may have ended.
		pipe.Close()
	}
}

func TestWaitThatIsStoppedBeforeItsFirstLookPrintsTheHandle(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	id := m.submit("hold")
	p, release := startHeld(m, id)
	defer release()
	p.signal(syscall.SIGTERM).wait().ends(143).has(`{"id":%q,"status":"working"}`, id)
}

func TestWaitThatComesAsTheKeeperLeavesStartsNoServer(t *testing.T) {
	onStdio(t, func(t *testing.T, s *server, m machine) {
		p, release := startHeld(m, m.submit("hold"))
		only(t, s).Finish()
		wantNoProcess(t, s)
		release()
		p.wait().ends(0)
		wantProcesses(t, s, 1)
	})
}
