package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"mcptask/internal/textfile"
)

// A file is a config file whose entries have been found, but not yet checked:
// a mistake in one must not spoil the others.
type file struct {
	path    string // absolute
	text    []byte
	entries map[string]entry
}

// load reads the config file at path, or the default one, which need not exist.
func load(path string) (*file, error) {
	optional := path == ""
	if optional {
		dir, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("finding the config file: %w; name one with --config", err)
		}
		path = filepath.Join(dir, "mcptask", "servers.json")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Read(path)
	missing := optional && errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return nil, fmt.Errorf("config file: %w", err)
	}
	// The parser wants a line end after a last // comment.
	f := &file{path: path, text: append(text, '\n'), entries: map[string]entry{}}
	if len(bytes.TrimSpace(text)) == 0 {
		return f, nil
	}
	return f, f.parse()
}

func (f *file) parse() error {
	root, err := hujson.Parse(f.text)
	if err != nil {
		return f.syntaxError(err)
	}
	sections := serverSections(&root)
	projects := member(&root, "projects")
	if len(sections) == 0 && projects == nil {
		return fmt.Errorf(`%s has no "mcpServers" or "servers" object`, f.path)
	}
	// Claude Code keeps a folder's own servers under its path.
	if dir, err := os.Getwd(); err == nil {
		sections = append(sections, serverSections(member(projects, filepath.ToSlash(dir)))...)
	}
	for _, section := range sections {
		if err := f.addEntries(section); err != nil {
			return err
		}
	}
	return nil
}

// serverSections returns the places where editors keep servers, weakest first.
func serverSections(v *hujson.Value) []*hujson.Value {
	sections := []*hujson.Value{
		member(member(v, "mcp"), "servers"), member(v, "mcp.servers"), member(v, "servers"), member(v, "mcpServers"),
	}
	return slices.DeleteFunc(sections, func(s *hujson.Value) bool { return s == nil })
}

func (f *file) addEntries(section *hujson.Value) error {
	object, ok := section.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%s: the servers must be an object, with one entry under each name", f.place(section))
	}
	seen := map[string]bool{}
	for i := range object.Members {
		m := &object.Members[i]
		name := memberName(m)
		f.entries[name] = entry{file: f, name: name, value: &m.Value, repeated: seen[name]}
		seen[name] = true
	}
	return nil
}

// syntaxError rewrites the parser's message, which quotes a bad value in full.
func (f *file) syntaxError(err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return fmt.Errorf("%s is not JSON", f.path)
	}
	cause := errors.Unwrap(err).Error()
	switch {
	case bytes.IndexByte(f.text, 0) >= 0:
		cause = "it has NUL bytes; save it as UTF-8"
	case strings.HasPrefix(cause, `invalid literal: "`):
		cause = `a string has a line break, a tab or a lone backslash (write \\)`
	case strings.HasPrefix(cause, "invalid literal"):
		cause = `text must be in straight double quotes (")`
	}
	return fmt.Errorf("%s:%d:%d: not valid JSON: %s", f.path, line, column, cause)
}

// place returns path:line:column of v.
func (f *file) place(v *hujson.Value) string {
	before := f.text[:v.StartOffset]
	return fmt.Sprintf("%s:%d:%d", f.path, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'))
}

// project returns the folder of the project that the file belongs to, or "".
func (f *file) project() string {
	dir := filepath.Dir(f.path)
	if filepath.Base(f.path) == ".mcp.json" {
		return dir
	}
	home, _ := os.UserHomeDir() // ~/.cursor/mcp.json is for all projects
	if base := filepath.Base(dir); (base == ".vscode" || base == ".cursor") && filepath.Dir(dir) != home {
		return filepath.Dir(dir)
	}
	return ""
}

// member returns an object's member by its name in any letter case. It returns
// nil if there is none, if it is null, or if v is no object.
func member(v *hujson.Value, name string) *hujson.Value {
	if v == nil {
		return nil
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	for i := range slices.Backward(object.Members) {
		if m := &object.Members[i]; strings.EqualFold(memberName(m), name) && m.Value.Value.Kind() != 'n' {
			return &m.Value
		}
	}
	return nil
}

func memberName(m *hujson.ObjectMember) string {
	return m.Name.Value.(hujson.Literal).String()
}
