package storetest_test

import (
	"testing"

	"mcptask/internal/store"
	"mcptask/internal/store/storetest"
)

func TestMemory(t *testing.T) {
	storetest.TestStore(t, func(*testing.T) func() store.Store {
		memory := new(storetest.Memory)
		return func() store.Store { return memory }
	})
}
