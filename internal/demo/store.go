package demo

import (
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"
)

const pageSize = 100

// store holds every task. Any client that knows a task's id may use it.
type store struct {
	byID table[*task]

	mu    sync.Mutex
	byKey table[*task]
	all   []*task // oldest first
}

// start begins a task, unless one was begun with the same non-empty idempotency key.
func (s *store) start(idPrefix, key string, p plan) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t, ok := s.byKey.get(key); ok {
		return t
	}
	t := &task{id: idPrefix + strings.ToLower(rand.Text()), created: time.Now(), plan: p}
	t.start()
	s.byID.put(t.id, t)
	s.all = append(s.all, t)
	if key != "" {
		s.byKey.put(key, t)
	}
	return t
}

func (s *store) find(id string) (*task, *rpcError) {
	t, ok := s.byID.get(id)
	if !ok {
		return nil, errorf(codeInvalidParams, "task not found: %q", id)
	}
	return t, nil
}

// page returns the tasks at a cursor, and the next cursor if there are more.
func (s *store) page(cursor string) (tasks []*task, next string, _ *rpcError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tasks = s.all
	from := 0
	if cursor != "" {
		var err error
		if from, err = strconv.Atoi(cursor); err != nil || from < 0 || from > len(tasks) {
			return nil, "", errorf(codeInvalidParams, "invalid cursor %q", cursor)
		}
	}
	if to := from + pageSize; to < len(tasks) {
		return tasks[from:to], strconv.Itoa(to), nil
	}
	return tasks[from:], "", nil
}
