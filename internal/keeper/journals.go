package keeper

import (
	"context"
	"maps"
	"slices"
	"sync"

	"mcptask/internal/journal"
)

// journals are the holds of each journal that a keeper's commands use. There is more
// than one only if the commands in a named session differ in --journal.
type journals struct {
	mu     sync.Mutex
	byURL  map[string]*holds
	closed bool
}

func (k *keeper) holdsOf(ctx context.Context, url string) (*holds, error) {
	all := &k.journals
	all.mu.Lock()
	defer all.mu.Unlock()
	if h := all.byURL[url]; h != nil {
		return h, nil
	}
	if all.closed {
		return nil, errEnded
	}
	j, err := journal.Open(url, k.config.Journal)
	if err != nil {
		return nil, err
	}
	if all.byURL == nil {
		all.byURL = map[string]*holds{}
	}
	all.byURL[url] = newHolds(ctx, k, j)
	return all.byURL[url], nil
}

func (j *journals) each(do func(*holds)) {
	j.mu.Lock()
	all := slices.Collect(maps.Values(j.byURL))
	j.mu.Unlock()
	for _, h := range all {
		do(h)
	}
}

func (j *journals) countWork() (n int) {
	j.each(func(h *holds) { n += h.count() })
	return n
}

func (j *journals) hasWork() bool { return j.countWork() > 0 }
func (j *journals) noteOutput()   { j.each(func(h *holds) { h.outputLog.noteOutput() }) }
func (j *journals) writeOutput()  { j.each(func(h *holds) { h.outputLog.writeNow() }) }

// dropAll also turns away any more work.
func (j *journals) dropAll() {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.each((*holds).dropAll)
}

// stopFollowing needs the keeper's context to have ended.
func (j *journals) stopFollowing() {
	j.dropAll()
	j.each((*holds).wait)
}

func (j *journals) close() {
	j.writeOutput()
	j.each(func(h *holds) { h.journal.Close() })
}
