package output

import "github.com/itchyny/gojq"

// visibleFields returns the only members of its input that q can read, so that
// `.id` need not decode a large result. It knows a plain path, `A, B` and
// `A | anything`; for all else it returns nil, which means any member.
func visibleFields(q *gojq.Query) []string {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		return nil // after `A as $x |`, the input is still the whole
	case q.Term != nil:
		if path := constantPath(q.Term); len(path) > 0 && path[0].Index != nil && path[0].Index.Name != "" {
			return []string{path[0].Index.Name}
		}
	case q.Op == gojq.OpPipe:
		return visibleFields(q.Left)
	case q.Op == gojq.OpComma:
		if left, right := visibleFields(q.Left), visibleFields(q.Right); left != nil && right != nil {
			return append(left, right...)
		}
	}
	return nil
}
