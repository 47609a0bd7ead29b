//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcptask/internal/mcptest"
)

func TestConfigNamesServers(t *testing.T) {
	type place struct{ file, variable, flags string }
	each(t, map[string]place{
		"--config":         {file: "mcp.json", flags: "--config mcp.json"},
		"MCPTASK_CONFIG":   {file: "mcp.json", variable: "mcp.json"},
		"the default file": {file: "config/mcptask/servers.json"},
	}, func(t *testing.T, tt place) {
		s, m := setup(t, modern)
		m = m.on("").with("API_KEY", secret).with("MCPTASK_CONFIG", tt.variable)
		flags := words(tt.flags)
		must(t, os.Mkdir(m.path("Library"), 0o700))
		must(t, os.Symlink("../config", m.path("Library/Application Support"))) // where macOS looks
		m.write(tt.file, fmt.Sprintf(`{
			// as VS Code writes it
			"servers": {
				"web": {"url": %q, "headers": {"X-Api-Key": "${env:API_KEY}", "X-Team": "${TEAM:-core}"},},
				"unused": {"url": "${NOT_SET}"},
			},
		}`, s.URL))
		id := m.submit(append(words("work -s web"), flags...)...)
		m.run(append([]string{"wait", id}, flags...)...).hides(secret).ends(0)
		wantHeader(t, s, "X-Api-Key", secret)
		wantHeader(t, s, "X-Team", "core")
		m.run(append(words("servers"), flags...)...).exits(0).hides(secret).count(2)
		m.run(append(words("tools -s unused"), flags...)...).refuses("NOT_SET")
	})
}

func TestConfigStdioEntry(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	command, dir := s.Command(), filepath.Dir(m.write("project/file", ""))
	path := m.write("mcp.json", mcptest.Encode(object{"mcpServers": object{"local": object{
		"command": command[0], "args": command[1:], "cwd": dir, "env": object{"API_KEY": secret},
	}}}))
	m.run("call", "work", "-s", "local", "--config", path).hides(secret).ends(0)
	if p := s.Processes()[0]; filepath.Base(p.Dir) != "project" || !slices.Contains(p.Env, "API_KEY="+secret) {
		t.Errorf("the server ran in %s with %q", p.Dir, p.Env)
	}
}

func TestConfigInTheWorkingFolderIsNotRead(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	for _, name := range words(".mcp.json mcp.json servers.json .vscode/mcp.json") {
		m.write(name, fmt.Sprintf(`{"mcpServers":{"web":{"url":%q}}}`, s.URL))
	}
	m.run("tools", "-s", "web").refuses("web")
	wantRequests(t, s, "*", 0)
}
