package output

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/itchyny/gojq"

	"mcptask/internal/jsonx"
)

// Decoded for jq, many small values take nearly twenty times their size. So the
// path that an expression starts with is followed through a large value's text,
// and only what it leads to is decoded.

// A step yields parts of a JSON text. It reports false if the text is not of
// the type that it takes, and jq must say what that means.
type step func(text []byte) (parts []jsonx.View, ok bool)

// A shortcut is an expression split into its first step and the rest.
type shortcut struct {
	first step
	rest  func() (*Filter, error)
}

func findShortcut(q *gojq.Query) *shortcut {
	first, rest := splitQuery(q)
	if first == nil {
		return nil
	}
	return &shortcut{first, sync.OnceValues(func() (*Filter, error) { return compile(rest) })}
}

func splitQuery(q *gojq.Query) (first step, rest *gojq.Query) {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
	case q.Op == gojq.OpPipe && isIdentity(q.Left):
		return splitQuery(q.Right)
	case q.Op == gojq.OpPipe:
		first, rest = splitQuery(q.Left)
		return first, &gojq.Query{Left: rest, Op: gojq.OpPipe, Right: q.Right}
	case q.String() == "length":
		return count, pathQuery(nil)
	case q.Term != nil:
		if path := constantPath(q.Term); len(path) > 0 && !slices.ContainsFunc(path, func(s *gojq.Suffix) bool { return s.Optional }) {
			return stepOf(path[0]), pathQuery(path[1:])
		}
	}
	return nil, nil
}

func isIdentity(q *gojq.Query) bool {
	return q.Term != nil && q.Term.Type == gojq.TermTypeIdentity && len(q.Term.SuffixList) == 0 && len(q.FuncDefs) == 0
}

func pathQuery(path []*gojq.Suffix) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: path}}
}

// constantPath returns the steps of a path such as .a.b[0][]?, and nil for any
// other term. In .a[.b], the index reads the input too.
func constantPath(t *gojq.Term) []*gojq.Suffix {
	path := t.SuffixList
	switch t.Type {
	case gojq.TermTypeIndex:
		path = append([]*gojq.Suffix{{Index: t.Index}}, path...)
	case gojq.TermTypeIdentity:
	default:
		return nil
	}
	for _, suffix := range path {
		if i := suffix.Index; i != nil && i.Name == "" && position(i) < 0 {
			return nil
		}
	}
	return path
}

// position is the n of [n], or negative.
func position(i *gojq.Index) int {
	if i.IsSlice || i.Start == nil {
		return -1
	}
	n, err := strconv.Atoi(i.Start.String())
	if err != nil {
		return -1
	}
	return n
}

func stepOf(s *gojq.Suffix) step {
	switch {
	case s.Iter:
		return elements
	case s.Index.Name != "":
		return func(text []byte) ([]jsonx.View, bool) {
			var members map[string]jsonx.View
			ok := text[0] == '{' && json.Unmarshal(text, &members) == nil
			return []jsonx.View{members[s.Index.Name]}, ok
		}
	}
	return func(text []byte) ([]jsonx.View, bool) {
		all, ok := elements(text)
		if n := position(s.Index); n < len(all) {
			return all[n : n+1], ok
		}
		return []jsonx.View{nil}, ok
	}
}

func elements(text []byte) ([]jsonx.View, bool) {
	var all []jsonx.View
	ok := text[0] == '[' && json.Unmarshal(text, &all) == nil
	return all, ok
}

func count(text []byte) ([]jsonx.View, bool) {
	all, ok := elements(text)
	return []jsonx.View{strconv.AppendInt(nil, int64(len(all)), 10)}, ok
}
