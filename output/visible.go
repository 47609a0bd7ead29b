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
		return pathField(q.Term)
	case q.Op == gojq.OpPipe:
		return visibleFields(q.Left)
	case q.Op == gojq.OpComma:
		if left, right := visibleFields(q.Left), visibleFields(q.Right); left != nil && right != nil {
			return append(left, right...)
		}
	}
	return nil
}

// pathField returns the first name of a path such as .a.b[0][]?.
func pathField(t *gojq.Term) []string {
	if t.Type != gojq.TermTypeIndex || t.Index.Name == "" {
		return nil
	}
	for _, suffix := range t.SuffixList {
		// In .a[.b] the index reads the input too.
		if i := suffix.Index; i != nil && i.Name == "" && (i.IsSlice || !isNumber(i.Start)) {
			return nil
		}
	}
	return []string{t.Index.Name}
}

func isNumber(q *gojq.Query) bool {
	return q != nil && q.Term != nil && q.Term.Type == gojq.TermTypeNumber && len(q.Term.SuffixList) == 0
}
