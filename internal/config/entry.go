package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tailscale/hujson"
)

const (
	transportHTTP  = "http"
	transportStdio = "stdio"
)

// An entry is one server of a config file, as it was written. Fields that only
// an editor knows are ignored.
type entry struct {
	file     *file
	name     string
	value    *hujson.Value
	repeated bool
}

func (e entry) expanded() *fields {
	return &fields{entry: e, vars: expander{project: e.file.project()}}
}

func (e entry) asWritten() *fields { return &fields{entry: e, verbatim: true} }

func (e entry) server() (Server, error) {
	if problem := e.problem(); problem != "" {
		return Server{}, fmt.Errorf("%s: server %q %s", e.file.place(e.value), e.name, problem)
	}
	f := e.expanded()
	var s Server
	switch f.transport() {
	case transportHTTP:
		s = f.httpServer()
	case transportStdio:
		s = f.stdioServer()
	}
	s.Name, s.Display, s.File, s.Profile = e.name, e.name, e.file.path, f.profile()
	s.Secrets = append(s.Secrets, f.vars.secrets...)
	return s, f.err
}

// problem says what is wrong with the entry as a whole, if anything.
func (e entry) problem() string {
	f := e.asWritten()
	switch {
	case e.repeated:
		return "is defined twice"
	case demoStyle(e.name) != "":
		return "has the name of the built-in demo; rename it"
	case e.value.Value.Kind() != '{':
		return `must be an object with a "url" or a "command"`
	case strings.EqualFold(f.text("disabled"), "true"):
		return "is disabled"
	case !f.has("url") && !f.has("command"):
		return `needs a "url" or a "command"`
	}
	return ""
}

func (f *fields) transport() string {
	switch strings.Join(nameWords(f.text("type")), "") {
	case "stdio":
		return transportStdio
	case "http", "streamablehttp", "sse": // many servers marked sse speak both
		return transportHTTP
	case "":
	default:
		f.fail("type", errors.New(`must be "stdio" or "http"`))
		return ""
	}
	switch {
	case f.has("url") && f.has("command"):
		f.fail("type", errors.New(`is needed to choose between "url" and "command"`))
	case f.has("url"):
		return transportHTTP
	case f.has("command"):
		return transportStdio
	}
	return ""
}

func (f *fields) httpServer() Server {
	s, err := httpServer(strings.TrimSpace(f.text("url")))
	if err != nil {
		f.fail("url", err)
	}
	s.Header = http.Header{}
	for _, p := range f.pairs("headers", checkHeader) {
		value := strings.TrimSpace(p.value)
		s.Header.Add(p.name, value)
		s.Secrets = append(s.Secrets, withCredential(value)...)
	}
	return s
}

func (f *fields) stdioServer() Server {
	argv := f.argv()
	argv[0] = f.withHome("command", argv[0])
	s := stdioServer(argv)

	// Editors start a project's servers in the project's folder.
	project := f.file.project()
	base := cmp.Or(project, filepath.Dir(f.file.path))
	s.Dir = cmp.Or(f.path("cwd", base), project)
	if s.Dir != "" {
		s.ID += "\ncwd " + filepath.Clean(s.Dir)
	}
	s.ID += f.envID()

	var env []pair
	if path := f.path("envFile", base); path != "" {
		var err error
		if env, err = readEnvFile(path); err != nil {
			f.fail("envFile", err)
		}
	}
	for _, p := range append(env, f.pairs("env", checkVariable)...) {
		s.Env = append(s.Env, p.name+"="+p.value)
		s.Secrets = append(s.Secrets, redactValue(p.name, p.value).secrets...)
	}
	return s
}

// argv returns at least one word.
func (f *fields) argv() []string {
	command, args := strings.TrimSpace(f.text("command")), f.list("args")
	if command == "" {
		f.fail("command", errors.New("is empty"))
	}
	// Cursor takes a whole command line here. A path with spaces is not one.
	if first, _, spaced := strings.Cut(command, " "); spaced && !strings.ContainsAny(first, `/\`) {
		words, err := shellquote.Split(command)
		if err == nil {
			return append(words, args...)
		}
		f.fail("command", err)
	}
	return append([]string{command}, args...)
}

// envID tells apart entries that run one command with other settings, as for
// staging and production. It takes them as written, so that an inherited
// ${PATH} does not make another server of the same entry.
func (e entry) envID() string {
	f := e.asWritten()
	var lines []string
	if path := f.text("envFile"); path != "" {
		lines = append(lines, "\nenvFile "+path)
	}
	for _, p := range f.pairs("env", checkVariable) {
		if r := redactValue(p.name, p.value); r.stable != mask {
			lines = append(lines, "\nenv "+p.name+"="+r.stable)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func (f *fields) profile() string {
	if name := f.text("profile"); !strings.ContainsAny(name, `./\`) {
		return name
	}
	return f.path("profile", filepath.Dir(f.file.path))
}
