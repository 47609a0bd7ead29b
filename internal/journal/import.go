package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcptask/internal/store"
	"mcptask/internal/store/storecheck"
)

// requestsAtOnce hides the round trips of a shared store from what reads or writes many items.
const requestsAtOnce = 16

// Imported counts the items of an import: entries, pointers to them, and logs.
type Imported struct {
	Imported int `json:"imported"`
	Present  int `json:"present"`
	Damaged  int `json:"damaged"`
}

// Import copies every item of another journal whose name is free in this one.
// warn hears of each that cannot be read, and of each name that stands for other work here.
func (j *Journal) Import(ctx context.Context, from *Journal, warn func(message string)) (Imported, error) {
	var mu sync.Mutex
	var counts Imported
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for name, err := range from.store.List(ctx, "") {
		if err != nil || ctx.Err() != nil {
			return counts, cmp.Or(group.Wait(), readFault(err), context.Cause(ctx))
		}
		if !strings.HasSuffix(name, extension) && !strings.HasSuffix(name, logExtension) {
			continue
		}
		group.Go(func() error {
			err := j.importItem(ctx, from, name)
			mu.Lock()
			defer mu.Unlock()
			_, isUnusable := errors.AsType[*FormatError](err)
			switch {
			case err == nil:
				counts.Imported++
			case isUnusable:
				counts.Damaged++
				warn(err.Error())
			case errors.Is(err, errOtherWork):
				counts.Present++
				warn(err.Error())
			case errors.Is(err, store.ErrConflict):
				counts.Present++
			case !errors.Is(err, store.ErrNotFound): // It may have been forgotten meanwhile.
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	return counts, err
}

var errOtherWork = errors.New("names other work in the shared journal, which stays")

func (j *Journal) importItem(ctx context.Context, from *Journal, name string) error {
	if strings.HasSuffix(name, logExtension) {
		item, _, err := from.store.Get(ctx, name)
		if err == nil {
			_, err = j.store.Put(ctx, name, item, store.Absent)
		}
		return err
	}
	h, _, err := from.read(ctx, name, true)
	if h == nil {
		return cmp.Or(err, store.ErrNotFound)
	}
	if h.See == "" && h.Server.Dir != "" {
		h.Server.Machine = j.Machine()
	}
	h.Version = store.Absent
	if _, err = j.write(ctx, name, *h); !errors.Is(err, store.ErrConflict) {
		return err
	}
	if there, _, _ := j.read(ctx, name, false); there != nil && h.See == "" && there.See == "" && there.Submission != h.Submission {
		if h.Intent != nil {
			return fmt.Errorf("the key %q %w", h.Key, errOtherWork)
		}
		return fmt.Errorf("the id %q %w", h.ID, errOtherWork)
	}
	return err
}

// Check tries on the store what the journal relies on, and returns the checks that passed.
func (j *Journal) Check(ctx context.Context) (passed []string, _ error) {
	if j.IsShared() {
		return storecheck.Run(ctx, j.sharing.store.Scratch)
	}
	return storecheck.Run(ctx, j.store)
}
