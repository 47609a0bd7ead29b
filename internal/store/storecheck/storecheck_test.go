package storecheck_test

import (
	"context"
	"strings"
	"testing"

	"mcptask/internal/store"
	"mcptask/internal/store/storecheck"
	"mcptask/internal/store/storetest"
)

// careless applies a replacement to whatever version is there.
type careless struct{ storetest.Memory }

func (c *careless) Put(ctx context.Context, name string, item store.Item, old store.Version) (store.Version, error) {
	for {
		if old != store.Absent {
			_, old, _ = c.Head(ctx, name)
		}
		version, err := c.Memory.Put(ctx, name, item, old)
		if err == nil || old == store.Absent {
			return version, err
		}
	}
}

func TestRun(t *testing.T) {
	sound, unsound := new(storetest.Memory), new(careless)
	if passed, err := storecheck.Run(t.Context(), sound); err != nil || len(passed) != 7 {
		t.Errorf("a sound store passed %q, %v", passed, err)
	}
	if _, err := storecheck.Run(t.Context(), unsound); err == nil || !strings.Contains(err.Error(), "8 of 8 conditional writes") {
		t.Errorf("a store that ignores versions: %v", err)
	}
	for _, s := range []store.Store{sound, unsound} {
		for name := range s.List(t.Context(), "") {
			t.Errorf("%s was left behind", name)
		}
	}
}
