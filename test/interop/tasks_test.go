//go:build interop

package interop

import "testing"

func TestInfo(t *testing.T) {
	versions := map[string]string{"modern": "2026-07-28", "legacy": "2025-11-25"}
	onServers(t, httpAndStdio, always, func(_ *testing.T, tr trial) {
		// The second run starts from the remembered era.
		for range 2 {
			tr.run(exitOK, "info", "-s", tr.server).has(fields{
				"era": tr.era, "protocolVersion": versions[tr.era], "style": "tasks", "serverInfo.name": tr.title,
			})
		}
	})
}

func TestTools(t *testing.T) {
	onServers(t, httpAndStdio, always, func(t *testing.T, tr trial) {
		modes := tr.run(exitOK, "tools", "-s", tr.server).index("name", "taskMode")
		for tool, want := range tr.taskModes {
			if modes[tool] != want {
				t.Errorf("taskMode of %s is %q, want %q", tool, modes[tool], want)
			}
		}
	})
}

func TestPlainResult(t *testing.T) {
	offers := func(s taskServer) bool { return s.plain.line != "" }
	onServers(t, httpAndStdio, offers, func(_ *testing.T, tr trial) {
		tr.run(exitOK, tr.plain.on(tr.server, "")...).has(succeeded(tr.plain), fields{"kind": "call"})

		id := tr.run(exitOK, tr.plain.on(tr.server, "--as-task")...).has(succeeded(tr.plain))
		tr.run(exitOK, "wait", id).has(succeeded(tr.plain))
	})
}

func TestTaskResult(t *testing.T) {
	onServers(t, httpAndStdio, hasTask, func(_ *testing.T, tr trial) {
		keyed := tr.task.on(tr.server, "--key nightly")
		id := tr.run(exitOK, keyed...).has(succeeded(tr.task), fields{"kind": "task", "era": tr.era})
		tr.run(exitOK, keyed...).has(succeeded(tr.task), fields{"id": id, "replayed": true})
	})
}

func TestToolError(t *testing.T) {
	offers := func(s taskServer) bool { return s.toolError.line != "" }
	onServers(t, httpAndStdio, offers, func(_ *testing.T, tr trial) {
		tr.run(exitFailed, tr.toolError.on(tr.server, "")...).has(fields{
			"ok": false, "error.kind": "failed", "result.isError": true, "data": tr.toolError.want,
		})
	})
}

func TestFailedTask(t *testing.T) {
	offers := func(s taskServer) bool { return s.failure.line != "" }
	onServers(t, httpAndStdio, offers, func(_ *testing.T, tr trial) {
		failed := fields{"kind": "task", "status": "failed", "ok": false, "error.kind": "failed", "error.message": tr.failure.want}
		id := tr.run(exitFailed, tr.failure.on(tr.server, "")...).has(failed)
		tr.run(exitFailed, "wait", id).has(failed)
	})
}

func TestCancel(t *testing.T) {
	onServers(t, httpAndStdio, hasEndless, func(_ *testing.T, tr trial) {
		id, _ := tr.detach(tr.endless)
		cancelled := fields{"id": id, "status": "cancelled", "ok": false}
		tr.run(exitOK, "cancel", id, "--wait").has(cancelled)
		tr.run(exitCancelled, "wait", id).has(cancelled, fields{"error.kind": "cancelled"})
	})
}

// Over stdio the task lives in the server's process, so this passes only through the keeper.
func TestDetachThenWaitByID(t *testing.T) {
	onServers(t, httpAndStdio, hasTask, func(_ *testing.T, tr trial) {
		id, _ := tr.detach(tr.task)
		tr.run(exitOK, "get", id).has(fields{"id": id, "error": nil})
		tr.run(exitOK, "wait", id).has(succeeded(tr.task), fields{"id": id})
	})
}

func TestDetachThenWaitOnAnotherMachine(t *testing.T) {
	onServers(t, httpOnly, hasTask, func(t *testing.T, tr trial) {
		id, record := tr.detach(tr.task)
		newMachine(t).pipe(record, exitOK, "wait", "-").has(succeeded(tr.task), fields{"id": id})
	})
}

func TestListRemote(t *testing.T) {
	offers := func(s taskServer) bool { return s.lists }
	onServers(t, httpAndStdio, offers, func(t *testing.T, tr trial) {
		var ids []string
		for range 3 { // more than a page of mcp-go's list
			id, _ := tr.detach(tr.endless)
			ids = append(ids, id)
		}
		listed := tr.run(exitOK, "list", "--remote", "-s", tr.server).index("id", "status")
		for _, id := range ids {
			if listed[id] == "" {
				t.Errorf("task %s is not in %v", id, listed)
			}
		}
		tr.run(exitOK, append([]string{"cancel"}, ids...)...)
	})
}

func TestUnknownTask(t *testing.T) {
	onServers(t, httpAndStdio, always, func(_ *testing.T, tr trial) {
		tr.run(exitNotFound, "wait", "no-such-task", "-s", tr.server).has(fields{"ok": false, "error.kind": "not_found"})
	})
}

// Each server has its own way to say that a session is gone.
func TestTaskLostInRestart(t *testing.T) {
	onServers(t, httpOnly, always, func(t *testing.T, tr trial) {
		id, _ := tr.detach(tr.question.call)
		tr.process.stop()
		serveHTTP(t, tr.http, tr.process.port)
		tr.run(exitNotFound, "wait", id).has(fields{"id": id, "ok": false, "error.kind": "not_found"})
	})
}
