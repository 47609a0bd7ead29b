package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// fields reads the values of one entry. It keeps the first mistake, with its
// place, so that the caller checks once.
type fields struct {
	entry
	verbatim bool // leave ${VARS} as they are
	vars     expander
	err      error
}

type pair struct{ name, value string }

func (f *fields) fail(field string, err error) {
	f.failAt(cmp.Or(member(f.value, field), f.value), field, err)
}

func (f *fields) failAt(v *hujson.Value, field string, err error) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: server %q: %s: %w", f.file.place(v), f.name, field, err)
	}
}

func (f *fields) has(field string) bool { return member(f.value, field) != nil }

func (f *fields) text(field string) string {
	if v := member(f.value, field); v != nil {
		return f.scalar(v, field)
	}
	return ""
}

// scalar takes numbers and booleans too: people write a port without quotes.
func (f *fields) scalar(v *hujson.Value, field string) string {
	literal, ok := v.Value.(hujson.Literal)
	switch {
	case !ok || literal.Kind() == 'n':
		f.failAt(v, field, errors.New("must be a string"))
		return ""
	case !utf8.Valid(literal):
		f.failAt(v, field, errors.New("is not UTF-8; save the file as UTF-8"))
		return ""
	case f.verbatim:
		return literal.String()
	}
	text, err := f.vars.expand(literal.String())
	if err != nil {
		f.failAt(v, field, err)
	}
	return text
}

func (f *fields) list(field string) []string {
	v := member(f.value, field)
	if v == nil {
		return nil
	}
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		f.fail(field, errors.New(`must be a list, such as ["-y", "some-server"]`))
		return nil
	}
	var list []string
	for i := range array.Elements {
		list = append(list, f.scalar(&array.Elements[i], fmt.Sprintf("%s[%d]", field, i)))
	}
	return list
}

// pairs returns an object's members that are not null, each accepted by check.
func (f *fields) pairs(field string, check func(name, value string) error) []pair {
	v := member(f.value, field)
	if v == nil {
		return nil
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		f.fail(field, errors.New(`must be an object, such as {"NAME": "value"}`))
		return nil
	}
	var pairs []pair
	for i := range object.Members {
		m := &object.Members[i]
		if m.Value.Value.Kind() == 'n' {
			continue
		}
		p := pair{memberName(m), f.scalar(&m.Value, field)}
		if err := check(p.name, p.value); err != nil {
			f.failAt(&m.Name, field, err)
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// path returns a field as an absolute path; a relative one starts at base.
func (f *fields) path(field, base string) string {
	path := f.withHome(field, f.text(field))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func (f *fields) withHome(field, path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		f.fail(field, err)
	}
	return filepath.Join(home, path[1:])
}
