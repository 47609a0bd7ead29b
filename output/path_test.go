package output

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestShortcutsYieldWhatJQWould(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes a megabyte for each expression")
	}
	pad := `"` + strings.Repeat("x", largeValue) + `",`
	data := json.RawMessage(`{"n":7,"rows":[{"id":9007199254740993},null,{"id":"b"},[` + pad + `1,2]]}`)
	record := Object{{Name: "id", Value: json.RawMessage(`"n"`)}, {Name: "data", Value: data}}
	printed := func(expr string) string {
		filter, err := Compile(expr)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err = NewPrinter(&out, Options{Filter: filter}).Print(t.Context(), record)
		return fmt.Sprint(out.String(), err)
	}
	for _, expr := range []string{
		".data", ".data.n", ".data.none.deeper", ".data.rows[0].id", ".data.rows[9]", ".data.rows[-1]", ".data.rows[1:3]",
		".data.rows[3][1]", ".data.rows[].id", ".data.rows[].id?", ".data.rows[] | type", ".data | .rows | length", ".data | length",
		".data[]", ".data[0]", ".data.rows.id", ".data[.id]", `.data."n"`, ".data.rows[] | ., halt", ".data.n, .id",
		".data.n as $n | .id", ".data | def length: 0; .rows | length", ".data.rows | length + 1", ".data | (.n, .n) | . + 1",
	} {
		// After a definition, an expression has no shortcut.
		if got, want := printed(expr), printed("def f: .; "+expr); got != want {
			t.Errorf("%s gives %.200q, want %.200q", expr, got, want)
		}
	}
}
