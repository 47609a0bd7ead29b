//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleAndWindowsSaveThem(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	each(t, map[string]func(string) string{
		"CRLF":            crlf,
		"a BOM":           func(text string) string { return "\uFEFF" + text },
		"blank lines":     func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", " \n\n") },
		"no last newline": strings.TrimSpace,
		"PowerShell's >": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		},
	}, func(t *testing.T, saved func(string) string) {
		s, m := setup(t, modern)
		m.write("config", saved(fmt.Sprintf("{\"mcpServers\": {\n\"mine\": {\"url\": %q}}}\n", s.URL)))
		m.write("headers", saved("X-Team: core\nX-Other: b\n"))
		m.write("args", saved("{\"name\":\n\"Zoë\"}\n"))
		m.write("answers", saved("{\"approved\":\ntrue}\n"))
		m.write("rows", saved("{\"name\": \"Zoë\"}\n{\"name\": \"Al\"}\n"))

		m.run(words("call ask -s mine --config config -H @headers --args @args --answers answers")...).
			ends(0).has(approved).has(`{"data":{"arguments":{"name":"Zoë"}}}`)
		wantHeader(t, s, "X-Team", "core")
		m.run(words("batch rows --tool echo --concurrency 1 --jq .data.arguments.name")...).exits(0).prints("Zoë\nAl\n")
		handle := m.run("call", "--as-task", "work").exits(0).stdout
		m.fed(saved(handle+m.submit("work")+"\n")).run("wait", "-").exits(0).count(2)

		_, m = setup(t, jobs)
		m.write("profile", saved(m.run("jobs", "profile").exits(0).stdout))
		m.run(words("jobs run work --profile profile")...).ends(0)
	})
}
