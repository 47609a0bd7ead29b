package batch

import (
	"slices"
	"strings"
	"testing"
)

func keys(t *testing.T, input, tool string) []string {
	t.Helper()
	rows, err := Read(strings.NewReader(input), tool, "k")
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}

// The hash is that of: printf '0:5:build13:{"a":1,"b":2}' | sha256sum
func TestRowKeysNeverChange(t *testing.T) {
	want := []string{"k/19aac7cc876bbe0c16952732-1", "k/19aac7cc876bbe0c16952732-2"}
	for tool, input := range map[string]string{
		"build": `{"a":1,"b":2}` + "\n\n" + `{ "b": 2, "a": 1 }`,
		"":      `{"tool":"build","arguments":{"b":2,"a":1}}` + "\r\n" + `{"arguments":{"a":1,"b":2},"tool":"build","key":null}`,
	} {
		if got := keys(t, input, tool); !slices.Equal(got, want) {
			t.Errorf("%s gives the keys %q, want %q", input, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"tool":"a"}`, `{"tool":"a","key":"x"}` + "\n" + `{"tool":"b","key":"x"}`, "\uFEFF{}\r\n[", `{"tool":"a","arguments":null}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		rows, _ := Read(strings.NewReader(input), "", "k")
		for i, row := range rows {
			if row.Tool == "" || row.Key == "" || i > 0 && row.Line <= rows[i-1].Line {
				t.Errorf("row %d is %+v", i, row)
			}
		}
	})
}
