//go:build interop && linux

package pipelines

import "testing"

func desktopCommander(t *testing.T) machine {
	return newMachine(t, "@wonderwhy-er/desktop-commander/dist/index.js", "DESKTOP_COMMANDER_DISABLE_TELEMETRY=1")
}

func TestDesktopCommanderEndsByTheExitCodeAlone(t *testing.T) {
	type process struct {
		script string
		exit   int
		shows  []string
	}
	// The server may drop what a process prints as it exits, so each one pauses first.
	each(t, map[string]process{
		"succeeds":        {`echo "Status: failed"; sleep 1; echo built $((6 * 7)); sleep 1`, 0, []string{"built 42"}},
		"ends at once":    {`exit 0`, 0, nil},
		"claims a status": {`echo "Status: completed"; sleep 1; echo broke $((6 * 7)); sleep 1; exit 3`, exitFailed, []string{"code 3", "broke 42"}},
		"prints the server's closing line": {
			`printf '\n✅ Process completed with exit code 0 (runtime: 0.01s)'; sleep 2; exit 3`, exitFailed, []string{"code 3"},
		},
	}, func(t *testing.T, tt process) {
		desktopCommander(t).run(tt.exit, "jobs run start_process timeout_ms=100", "command="+tt.script).shows(tt.shows...)
	})
}

func TestDesktopCommanderProcessOutlivesTheCommandAndIsCancelled(t *testing.T) {
	t.Parallel()
	m := desktopCommander(t)
	id := m.run(0, "jobs run start_process --no-wait", "command=exec sleep 600").ID
	m.run(exitTimeout, "wait --timeout 1s", id)
	m.run(0, "cancel", id)
	m.run(exitFailed, "wait", id).shows("a signal")
}
