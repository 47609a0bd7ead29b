//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestUsageErrorsNameTheCauseAndSubmitNothing(t *testing.T) {
	each(t, map[string][2]string{
		"an unknown command":      {"cal work", "cal"},
		"an unknown flag":         {"call work --frobnicate", "frobnicate"},
		"a flag without a value":  {"call work --jq", "jq"},
		"a flag as a value":       {"call work --key --dry-run", "--key"},
		"an empty value":          {"call work --server=", "--server"},
		"another command's flag":  {"call work --any", "--any"},
		"--retry-failed alone":    {"call work --retry-failed", "--key"},
		"no tool":                 {"call", ""},
		"a bad duration":          {"call work --timeout soon", "soon"},
		"a negative duration":     {"call work --timeout -5s", "-5s"},
		"a bad era":               {"call work --era future", "future"},
		"a bad policy":            {"call work --on-input guess", "guess"},
		"a bad header":            {"call work -H nocolon", "header"},
		"a bad jq expression":     {"call work --jq .[", "jq"},
		"an unknown jq function":  {"call work --jq nosuchfunction", "nosuchfunction"},
		"a bad answer expression": {"call work --answer-jq .[", "answer-jq"},
		"a bad answer":            {"call work --answer approved", "approved"},
		"no answers file":         {"call work --answers missing.json", "missing.json"},
		"not an argument":         {"call work stray", "stray"},
		"bad JSON":                {"call work tags:=[1,", "tags"},
		"no argument file":        {"call work text@=missing.txt", "missing.txt"},
		"--args not an object":    {"call work --args [1]", "object"},
		"not a number":            {"call typed count=many", "count"},
		"below the minimum":       {"call typed count=-1", "count"},
		"not in the enum":         {"call typed colour=blue", "colour"},
		"an unknown server":       {"call work -s nowhere", "nowhere"},
		"no trace folder":         {"call work --trace missing/trace.jsonl", "trace"},
		"no task":                 {"get", ""},
		"empty input":             {"wait -", ""},
		"a bad concurrency":       {"wait x --concurrency 0", "concurrency"},
		"a bad status":            {"list --status sleepy", "sleepy"},
		"no batch file":           {"batch missing.jsonl", "missing.jsonl"},
		"an unknown shell":        {"completion tcsh", "tcsh"},
	}, func(t *testing.T, tt [2]string) {
		s, m := setup(t, modern)
		s.Add(typed)
		m.run(words(tt[0])...).refuses(tt[1])
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestUsageNoServer(t *testing.T) {
	t.Parallel()
	newMachine(t).run("call", "work").refuses("server")
}

func TestFlagsGoAnywhere(t *testing.T) {
	each(t, map[string]string{
		"first":                "-s URL --jq .data.arguments.a --timeout 90 call echo a=b",
		"after the command":    "call --server URL --jq=.data.arguments.a echo a=b",
		"last":                 "call echo a=b -s URL --jq .data.arguments.a --timeout 30m",
		"everywhere":           "-q call -s URL echo --jq .data.arguments.a a=b --timeout=2h",
		"a command's own flag": "--key k --as-task call echo a=b -s URL --jq .data.arguments.a",
		"under both its names": "-s URL call echo a=b --server URL --jq .data.arguments.a",
	}, func(t *testing.T, line string) {
		s, m := setup(t, modern)
		m.on("").run(words(strings.ReplaceAll(line, "URL", s.URL))...).exits(0).prints("b\n")
	})
}

func TestDoubleDashEndsFlags(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "--odd"})
	m.run(words("call -- --odd --jq=x")...).ends(0).has(`{"data":{"arguments":{"--jq":"x"}}}`)
}

func TestToolNamedHelpIsCalled(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "help"})
	m.run("call", "help").ends(0)
}

func TestHelpSubmitsNothing(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	for _, line := range []string{"--help", "--version", "call --help", "jobs run -h"} {
		if o := m.run(words(line)...).exits(0); !strings.Contains(o.stdout, "mcptask") {
			o.fatalf("want the text on standard output")
		}
	}
	wantRequests(t, s, "*", 0)
}
