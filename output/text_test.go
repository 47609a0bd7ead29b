package output

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzSafe(f *testing.F) {
	for _, seed := range []string{"\x1b]0;title\a", "\x1b[", "\x1b\x1b[m[2J", "a\u2028b\u202e\u0085", "\xff\x9b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Safe(text); strings.ContainsFunc(got, isUnsafe) || !utf8.ValidString(got) || Safe(got) != got {
			t.Errorf("Safe(%q) = %q", text, got)
		}
	})
}

func TestTableAlignsWideCharacters(t *testing.T) {
	var b strings.Builder
	err := Table(&b, nil, [][]string{{"日本", "a"}, {"e\u0301", "b", "c"}, {"x"}})
	if want := "日本  a\ne\u0301     b  c\nx\n"; err != nil || b.String() != want {
		t.Errorf("got %q, %v; want %q", b.String(), err, want)
	}
}
