package demo

import (
	"context"
	"iter"
	"sync"
)

// mailbox is a queue whose writers never block, so a slow client holds up no task.
type mailbox[T any] struct {
	mu    sync.Mutex
	items []T
	ready chan struct{}
}

func newMailbox[T any]() *mailbox[T] {
	return &mailbox[T]{ready: make(chan struct{}, 1)}
}

func (m *mailbox[T]) put(item T) {
	m.mu.Lock()
	m.items = append(m.items, item)
	m.mu.Unlock()
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

// all yields what is there and then what comes, in order, until ctx ends.
func (m *mailbox[T]) all(ctx context.Context) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			m.mu.Lock()
			items := m.items
			m.items = nil
			m.mu.Unlock()
			for _, item := range items {
				if !yield(item) {
					return
				}
			}
			select {
			case <-m.ready:
			case <-ctx.Done():
				return
			}
		}
	}
}
