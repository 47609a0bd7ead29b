package demo

import "sync"

// table is a map that is safe for concurrent use. Its zero value is empty.
type table[V any] struct{ m sync.Map }

func (t *table[V]) get(key string) (value V, ok bool) {
	v, _ := t.m.Load(key)
	value, ok = v.(V)
	return value, ok
}

func (t *table[V]) put(key string, value V) { t.m.Store(key, value) }

func (t *table[V]) remove(key string) { t.m.Delete(key) }
