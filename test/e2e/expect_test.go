//go:build unix

package e2e

import "testing"

func TestExpectDecidesTheExitCodeAndStoresNothing(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		call := words("call work a=1 --key k --retry-failed --expect")
		for _, expr := range []string{`.data.arguments.a == "2"`, ".nothing", "empty", "false, true", ".ok | keys"} {
			m.run(append(call, expr)...).exits(exitFailed).says("--expect").record().has(`{"status":"completed", "error":{"kind":"failed"}}`)
		}
		m.run(append(call, `.data.arguments.a == "1"`)...).ends(0)
		m.run(words("get --key k --expect .error")...).exits(exitFailed)
		m.run(words("wait --key k --expect .data.arguments.a")...).ends(0)
		m.run(words("call work --expect .[")...).refuses("--expect")
		wantSubmissions(t, s, 1)
	})
}

func TestExpectHidesNoOtherEnding(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	m.run(words("call fail --expect true")...).ends(exitFailed)
	m.run(words("call ask --expect false")...).ends(exitInput)
}

func TestExpectFailsARowOfABatch(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.fed(numbered(4)).run(words(`batch - --tool echo --concurrency 1 --fail-fast --report r.xml --expect .data.arguments.n!="2"`)...).
		exits(exitFailed).says("1 ok, 1 failed, 2 not started")
	m.wantInFile("r.xml", `failures="1"`, "--expect")
	wantSubmissions(t, s, 2)
}

func TestJoinOutput(t *testing.T) {
	t.Parallel()
	_, m := setup(t, modern)
	m.run(words("call echo a=x -j --jq .data.arguments.a,1")...).exits(0).prints("x1")
	m.fed(numbered(3)).run(words("batch - --tool echo --ordered --join-output --jq .line")...).exits(0).prints("123")
	m.run(words("call echo -j")...).refuses("--jq")
}
