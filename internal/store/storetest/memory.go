package storetest

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcptask/internal/store"
)

// Memory is a [store.Store] in memory. Its zero value is empty.
type Memory struct {
	mu     sync.Mutex
	items  map[string]versioned
	writes int
}

type versioned struct {
	store.Item
	version store.Version
}

// Head implements [store.Store].
func (m *Memory) Head(ctx context.Context, name string) ([]byte, store.Version, error) {
	item, version, err := m.Get(ctx, name)
	return item.Head, version, err
}

// Get implements [store.Store].
func (m *Memory) Get(_ context.Context, name string) (store.Item, store.Version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.items[name]
	if !ok {
		return store.Item{}, store.Absent, store.ErrNotFound
	}
	return clone(found.Item), found.version, nil
}

// Put implements [store.Store].
func (m *Memory) Put(_ context.Context, name string, item store.Item, old store.Version) (store.Version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.items[name].version != old {
		return store.Absent, store.ErrConflict
	}
	if m.items == nil {
		m.items = map[string]versioned{}
	}
	m.writes++
	version := store.Version(strconv.Itoa(m.writes))
	m.items[name] = versioned{clone(item), version}
	return version, nil
}

// Delete implements [store.Store].
func (m *Memory) Delete(_ context.Context, name string, old store.Version) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old == store.Absent || m.items[name].version != old {
		return store.ErrConflict
	}
	delete(m.items, name)
	return nil
}

// List implements [store.Store]. It yields in order, so that seeded tests repeat.
func (m *Memory) List(_ context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		m.mu.Lock()
		names := slices.Sorted(maps.Keys(m.items))
		m.mu.Unlock()
		for _, name := range names {
			isBelow := folder == "" || strings.HasPrefix(name, folder+"/")
			if isBelow && !yield(name, nil) {
				return
			}
		}
	}
}

// Path implements [store.Store].
func (m *Memory) Path(name string) string { return "memory:" + name }

func clone(item store.Item) store.Item {
	return store.Item{Head: bytes.Clone(item.Head), Body: bytes.Clone(item.Body)}
}
