// Package storetest is the one suite that every [store.Store] and all
// [store.Claims] must pass, and a store in memory for other tests.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"mcptask/internal/store"
)

// TestStore runs the suite. Each test calls newPlace for an empty place, and
// calls the function that it returns once for each process that it plays.
func TestStore(t *testing.T, newPlace func(*testing.T) (open func() store.Store)) {
	tests := []struct {
		name string
		run  func(*testing.T, func() store.Store)
	}{
		{"AnEmptyStoreHasNothing", testEmpty},
		{"ItemsComeBackAsTheyWere", testRoundTrip},
		{"PutNeedsTheCurrentVersion", testPutConditions},
		{"DeleteNeedsTheCurrentVersion", testDeleteConditions},
		{"ListYieldsWhatIsBelowAFolder", testList},
		{"OneOfManyCreatorsWins", testCreateRace},
		{"OneOfAPutAndADeleteWins", testDeleteRace},
		{"NoUpdateIsLost", testCounter},
		{"GoroutinesShareOneStore", testOneProcess},
		{"ReadersSeeWholeItems", testWholeReads},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, newPlace(t)) })
	}
}

const name = "server-1/key-0a.jsonl"

func testEmpty(t *testing.T, open func() store.Store) {
	s := open()
	wantAbsent(t, s, name)
	wantNames(t, s, "")
	wantNames(t, s, "server-1")
	if s.Path(name) == s.Path(name+"x") {
		t.Errorf("two names have the path %q", s.Path(name))
	}
}

func testRoundTrip(t *testing.T, open func() store.Store) {
	writer, reader := open(), open()
	items := []store.Item{
		{Head: []byte(`{"a":"é \\ ' $1 \u0000"}`)},
		{Head: []byte("a small body"), Body: []byte(`{"text":"hello"}`)},
		{Head: []byte("line breaks"), Body: []byte("\none\r\ntwo\n")},
		{Head: []byte("not text"), Body: []byte{0, 0xff, 0xfe, '\\', 'x'}},
		{Head: bytes.Repeat([]byte("long head "), 30_000), Body: []byte("body")},
		{Head: []byte("a large body"), Body: noise(1, 3<<20)},
		{Head: []byte("another large body"), Body: noise(2, 1<<20)},
		{Head: []byte("no body again")},
	}
	version := store.Absent
	for _, item := range items {
		version = put(t, writer, name, item, version)
		wantItem(t, reader, item, version)
		wantNames(t, reader, "", name)
	}
}

func testPutConditions(t *testing.T, open func() store.Store) {
	a, b := open(), open()
	first := put(t, a, name, item("first"), store.Absent)
	wantPutConflict(t, b, store.Absent)
	wantItem(t, b, item("first"), first)

	second := put(t, b, name, item("second"), first)
	wantPutConflict(t, a, first)
	wantPutConflict(t, a, store.Absent)
	wantItem(t, a, item("second"), second)
}

func testDeleteConditions(t *testing.T, open func() store.Store) {
	a, b := open(), open()
	first := put(t, a, name, item("first"), store.Absent)
	second := put(t, a, name, store.Item{Head: []byte("second"), Body: noise(3, 1<<20)}, first)
	wantDeleteConflict(t, b, first)
	wantDeleteConflict(t, b, store.Absent)
	wantNames(t, a, "", name)

	if err := b.Delete(t.Context(), name, second); err != nil {
		t.Fatalf("Delete: %v", err)
	}
	wantAbsent(t, a, name)
	wantNames(t, a, "")
	wantDeleteConflict(t, a, second)
	wantPutConflict(t, a, second)
	wantAbsent(t, b, name)

	third := put(t, a, name, item("third"), store.Absent)
	wantPutConflict(t, b, store.Absent)
	wantDeleteConflict(t, b, second)
	wantItem(t, b, item("third"), third)
	wantNames(t, b, "", name)
}

func testList(t *testing.T, open func() store.Store) {
	s := open()
	names := []string{"a/1", "a/2.jsonl", "a-b/1", "a.b/1", "a0/1", "ab/1", "b/a"}
	for _, name := range names {
		put(t, s, name, item(name), store.Absent)
	}
	wantNames(t, open(), "", names...)
	wantNames(t, s, "a", "a/1", "a/2.jsonl")
	wantNames(t, s, "b", "b/a")
	wantNames(t, s, "c")

	// A caller may use the store while it lists, and may stop early.
	for name, err := range s.List(t.Context(), "") {
		if err == nil {
			_, _, err = s.Head(t.Context(), name)
		}
		if err != nil {
			t.Fatal(err)
		}
		break
	}
}

func testCreateRace(t *testing.T, open func() store.Store) {
	stores := openMany(open, 12)
	for round := range 6 {
		// Later rounds race for a name that has been deleted.
		name := fmt.Sprint("race/", round%2)
		winner := race(t, len(stores), func(i int) error {
			_, err := stores[i].Put(t.Context(), name, item(round, i), store.Absent)
			return err
		})
		got, version, err := stores[0].Get(t.Context(), name)
		if err != nil || !equal(got, item(round, winner)) {
			t.Fatalf("writer %d won, and the store has %q, %v", winner, got.Head, err)
		}
		if err := stores[0].Delete(t.Context(), name, version); err != nil {
			t.Fatalf("Delete: %v", err)
		}
	}
}

func testDeleteRace(t *testing.T, open func() store.Store) {
	stores := openMany(open, 2)
	for round := range 15 {
		name := fmt.Sprint("race/", round)
		version := put(t, stores[0], name, item("old"), store.Absent)
		deleter := round % 2
		winner := race(t, 2, func(i int) error {
			if i == deleter {
				return stores[i].Delete(t.Context(), name, version)
			}
			_, err := stores[i].Put(t.Context(), name, item("new"), version)
			return err
		})
		_, _, err := stores[0].Head(t.Context(), name)
		if gone := errors.Is(err, store.ErrNotFound); gone != (winner == deleter) {
			t.Fatalf("Delete won: %t, but Head says %v", winner == deleter, err)
		}
	}
}

func testCounter(t *testing.T, open func() store.Store) {
	const writers, each = 4, 10
	stores := openMany(open, writers)
	put(t, stores[0], name, store.Item{Head: []byte("0")}, store.Absent)
	var wg sync.WaitGroup
	for _, s := range stores {
		wg.Go(func() {
			for added := 0; added < each; {
				head, version, err := s.Head(t.Context(), name)
				if err == nil {
					n, _ := strconv.Atoi(string(head))
					_, err = s.Put(t.Context(), name, store.Item{Head: []byte(strconv.Itoa(n + 1))}, version)
				}
				if err == nil {
					added++
				} else if !errors.Is(err, store.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	head, _, err := stores[0].Head(t.Context(), name)
	if want := strconv.Itoa(writers * each); err != nil || string(head) != want {
		t.Errorf("after %s additions the counter is %q, %v", want, head, err)
	}
}

// testOneProcess is for stores that send the operations of one process together.
func testOneProcess(t *testing.T, open func() store.Store) {
	s := open()
	version := store.Absent
	for round := range 3 {
		versions := make([]store.Version, 20)
		winner := race(t, len(versions), func(i int) (err error) {
			own := fmt.Sprint("own/", round, "-", i)
			if _, err := s.Put(t.Context(), own, item(own), store.Absent); err != nil {
				t.Errorf("Put(%s): %v", own, err)
			}
			if got, _, err := s.Get(t.Context(), own); err != nil || !equal(got, item(own)) {
				t.Errorf("Get(%s) = %q, %v", own, got, err)
			}
			versions[i], err = s.Put(t.Context(), name, item(round, i), version)
			return err
		})
		version = versions[winner]
		wantItem(t, s, item(round, winner), version)
	}
	race(t, 20, func(int) error { return s.Delete(t.Context(), name, version) })
}

func testWholeReads(t *testing.T, open func() store.Store) {
	writer, reader := open(), open()
	large := func(n byte) store.Item {
		return store.Item{Head: []byte{'a' + n}, Body: bytes.Repeat([]byte{'a' + n}, 300<<10)}
	}
	version := put(t, writer, name, large(0), store.Absent)
	var done atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer done.Store(true)
	wg.Go(func() {
		for !done.Load() {
			got, _, err := reader.Get(t.Context(), name)
			if err != nil || len(got.Head) != 1 || !equal(got, large(got.Head[0]-'a')) {
				t.Errorf("read the head %.20q with the body %.20q of %d bytes, %v", got.Head, got.Body, len(got.Body), err)
				return
			}
		}
	})
	for n := range byte(10) {
		version = put(t, writer, name, large(n+1), version)
	}
}

// race runs n writes at once, and returns the only one that succeeded.
func race(t *testing.T, n int, write func(i int) error) (winner int) {
	t.Helper()
	errs := make([]error, n)
	start := make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			<-start
			errs[i] = write(i)
		})
	}
	close(start)
	wg.Wait()
	winner = slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner && !errors.Is(err, store.ErrConflict) || winner < 0 {
			t.Fatalf("want one success and conflicts, got %v", errs)
		}
	}
	return winner
}

func openMany[T any](open func() T, n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = open()
	}
	return all
}

// noise returns the same bytes for the same seed.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}
