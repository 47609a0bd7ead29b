package jobs

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// inferOnly names the profile that turns the built-in ones off.
const inferOnly = "infer"

//go:embed profiles/*.json
var profileFiles embed.FS

// builtins are decoded but not compiled: most servers match none of them.
var builtins = sync.OnceValue(func() []*Profile {
	profiles := []*Profile{{Name: inferOnly, builtin: true}}
	err := fs.WalkDir(profileFiles, "profiles", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := profileFiles.ReadFile(path)
		if err != nil {
			return err
		}
		p, err := decodeProfile(data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		p.builtin = true
		profiles = append(profiles, p)
		return nil
	})
	if err != nil {
		panic(err) // the files are part of the program
	}
	return profiles
})

// Builtin returns a built-in profile. The one named "infer" means inference only.
func Builtin(name string) (*Profile, bool) {
	for _, p := range builtins() {
		if p.Name == name {
			return p, true
		}
		for _, kind := range p.kinds() {
			if kind.Name == name {
				return kind, true
			}
		}
	}
	return nil, false
}

// BuiltinNames returns the names that [Builtin] knows, sorted.
func BuiltinNames() []string {
	var names []string
	for _, p := range builtins() {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return names
}

// matches reports whether the tools are those of the server that p was written for.
func (p *Profile) matches(c *catalog) bool {
	for name, args := range p.Match {
		name, optional := strings.CutSuffix(name, "?")
		if t := c.find(name); t == nil && !optional || t != nil && !t.takes(args) {
			return false
		}
	}
	return len(p.Match) > 0
}

// takes reports whether each named argument can be one string or number. A name
// that ends in "*" can be anything. A schema that names no arguments takes any.
func (t *tool) takes(args []string) bool {
	return len(t.params) == 0 || !slices.ContainsFunc(args, func(name string) bool {
		name, anything := strings.CutSuffix(name, "*")
		p, ok := t.param(name)
		return !ok || p.name != name || !anything && !p.single()
	})
}

// within returns a built-in profile less the tools that this server does not expose.
func (p *Profile) within(c *catalog) *Profile {
	q := *p
	q.Match = nil
	for _, s := range []**step{&q.Status, &q.Wait, &q.Result, &q.Cancel, &q.Events, &q.Details} {
		for alt := *s; alt != nil; alt = alt.Else {
			if c.find(alt.Tool) == nil {
				*s = nil
			}
		}
	}
	if q.List != nil && c.find(q.List.Tool) == nil {
		q.List = nil
	}
	if q.Status == nil && q.Wait == nil && cmp.Or(p.Status, p.Wait) != nil {
		return p // whole, so that the check against the tools names what is missing
	}
	return &q
}
