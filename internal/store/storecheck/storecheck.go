// Package storecheck tries on a live store what the journal relies on.
package storecheck

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mcptask/internal/store"
)

const (
	folder = "check"
	racers = 8
	// largeBody is enough for a store to keep it as it would a large result.
	largeBody = 64 << 10
)

// Run stops at the first check that fails, and returns the names of those that
// passed. It uses one item of its own, and removes it.
func Run(ctx context.Context, s store.Store) (passed []string, _ error) {
	t := &trial{store: s, name: folder + "/" + rand.Text()}
	defer t.cleanUp(ctx)
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"read", t.readMissing},
		{"create", t.create},
		{"refuse a second create", t.createAgain},
		{"one winner of a race", t.race},
		{"large result", t.storeLarge},
		{"list", t.list},
		{"delete", t.delete},
	} {
		if err := step.run(ctx); err != nil {
			return passed, fmt.Errorf("the check %q failed: %w", step.name, err)
		}
		passed = append(passed, step.name)
	}
	return passed, nil
}

type trial struct {
	store   store.Store
	name    string
	version store.Version
}

func newItem() store.Item { return store.Item{Head: []byte(rand.Text())} }

func (t *trial) readMissing(ctx context.Context) error {
	_, _, err := t.store.Head(ctx, t.name)
	return expect(err, store.ErrNotFound, "it has an item that should not be there")
}

func (t *trial) create(ctx context.Context) (err error) {
	t.version, err = t.store.Put(ctx, t.name, newItem(), store.Absent)
	return err
}

func (t *trial) createAgain(ctx context.Context) error {
	_, err := t.store.Put(ctx, t.name, newItem(), store.Absent)
	return expect(err, store.ErrConflict, "it ignores conditional writes")
}

// race finds a store that tests a condition and writes in two steps.
func (t *trial) race(ctx context.Context) error {
	var winners atomic.Int64
	var group errgroup.Group
	for range racers {
		group.Go(func() error {
			_, err := t.store.Put(ctx, t.name, newItem(), t.version)
			if err == nil {
				winners.Add(1)
			}
			if errors.Is(err, store.ErrConflict) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if n := winners.Load(); n != 1 {
		return fmt.Errorf("%d of %d conditional writes went through, so it cannot stop a second submission", n, racers)
	}
	var err error
	_, t.version, err = t.store.Head(ctx, t.name)
	return err
}

func (t *trial) storeLarge(ctx context.Context) (err error) {
	item := newItem()
	item.Body = bytes.Repeat([]byte("x"), largeBody)
	if t.version, err = t.store.Put(ctx, t.name, item, t.version); err != nil {
		return err
	}
	stored, _, err := t.store.Get(ctx, t.name)
	if err == nil && (!bytes.Equal(stored.Head, item.Head) || !bytes.Equal(stored.Body, item.Body)) {
		return errors.New("it did not return what was just written")
	}
	return err
}

func (t *trial) list(ctx context.Context) error {
	for name, err := range t.store.List(ctx, folder) {
		if err != nil || name == t.name {
			return err
		}
	}
	return errors.New("its list lacks what was just written")
}

func (t *trial) delete(ctx context.Context) error {
	if err := t.store.Delete(ctx, t.name, t.version); err != nil {
		return err
	}
	t.version = store.Absent
	return t.readMissing(ctx)
}

// cleanUp is for a trial that has failed, whose first error is the one that matters.
func (t *trial) cleanUp(ctx context.Context) {
	if t.version == store.Absent {
		return
	}
	if _, version, err := t.store.Head(ctx, t.name); err == nil {
		_ = t.store.Delete(ctx, t.name, version)
	}
}

// expect turns a success into an error, and the wanted error into a success.
func expect(err, wanted error, ifSuccess string) error {
	switch {
	case err == nil:
		return errors.New(ifSuccess)
	case errors.Is(err, wanted):
		return nil
	}
	return err
}
