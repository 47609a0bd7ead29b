package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"mcptask/internal/store"
)

// item returns a small item that differs for each label.
func item(label ...any) store.Item {
	return store.Item{Head: fmt.Append([]byte("head "), label...), Body: fmt.Append([]byte("body "), label...)}
}

func equal(a, b store.Item) bool { return bytes.Equal(a.Head, b.Head) && bytes.Equal(a.Body, b.Body) }

func put(t *testing.T, s store.Store, name string, item store.Item, old store.Version) store.Version {
	t.Helper()
	version, err := s.Put(t.Context(), name, item, old)
	if err != nil || version == store.Absent || version == old {
		t.Fatalf("Put(%s, %.40q, %q) = %q, %v; want a new version", name, item.Head, old, version, err)
	}
	return version
}

func wantPutConflict(t *testing.T, s store.Store, old store.Version) {
	t.Helper()
	if _, err := s.Put(t.Context(), name, item("refused"), old); !errors.Is(err, store.ErrConflict) {
		t.Fatalf("Put(%s, %q): %v; want a conflict", name, old, err)
	}
}

func wantDeleteConflict(t *testing.T, s store.Store, old store.Version) {
	t.Helper()
	if err := s.Delete(t.Context(), name, old); !errors.Is(err, store.ErrConflict) {
		t.Fatalf("Delete(%s, %q): %v; want a conflict", name, old, err)
	}
}

func wantItem(t *testing.T, s store.Store, want store.Item, wantVersion store.Version) {
	t.Helper()
	head, version, err := s.Head(t.Context(), name)
	if err != nil || !bytes.Equal(head, want.Head) || version != wantVersion {
		t.Fatalf("Head(%s) = %.40q, %q, %v; want %.40q, %q", name, head, version, err, want.Head, wantVersion)
	}
	got, version, err := s.Get(t.Context(), name)
	if err != nil || !equal(got, want) || version != wantVersion {
		t.Fatalf("Get(%s) = %.40q, %q, %v; want %.40q, %q", name, got, version, err, want, wantVersion)
	}
}

func wantAbsent(t *testing.T, s store.Store, name string) {
	t.Helper()
	if _, version, err := s.Head(t.Context(), name); !errors.Is(err, store.ErrNotFound) || version != store.Absent {
		t.Fatalf("Head(%s) = %q, %v; want no item", name, version, err)
	}
	if _, version, err := s.Get(t.Context(), name); !errors.Is(err, store.ErrNotFound) || version != store.Absent {
		t.Fatalf("Get(%s) = %q, %v; want no item", name, version, err)
	}
}

func wantNames(t *testing.T, s store.Store, folder string, want ...string) {
	t.Helper()
	var got []string
	for name, err := range s.List(t.Context(), folder) {
		if err != nil {
			t.Fatalf("List(%q): %v", folder, err)
		}
		got = append(got, name)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("List(%q) = %q; want %q", folder, got, want)
	}
}
