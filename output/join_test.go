package output

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestJoinLeavesOutOnlyTheFiltersLineBreaks(t *testing.T) {
	for want, o := range map[string]Options{
		"a\nb1a\nb1":      {Join: true, Filter: mustCompile(t, `"a\nb", .[0]`)},
		"[1]\n" + "[1]\n": {Join: true},
	} {
		var got strings.Builder
		p := NewPrinter(&got, o)
		if err := errors.Join(p.Print(t.Context(), []int{1}), p.Print(t.Context(), []int{1})); err != nil || got.String() != want {
			t.Errorf("got %q and %v, want %q", got.String(), err, want)
		}
	}
}

func TestJoinStopsAnEndlessFilterAtAWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	err := NewPrinter(w, Options{Join: true, Filter: mustCompile(t, `repeat("x")`)}).Print(t.Context(), 0)
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the write error", err)
	}
}
