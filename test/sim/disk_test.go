package sim

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"mcptask/internal/journal"
)

// A disk is one machine's files and locks.
type disk struct {
	mu    sync.Mutex
	files map[string][]byte
	locks map[string]lock
	flags sync.Map
}

type lock struct {
	holder *process
	freed  chan struct{}
}

func newDisk() *disk { return &disk{files: map[string][]byte{}, locks: map[string]lock{}} }

// journal is for looking on from outside: it only reads.
func (d *disk) journal() *journal.Journal { return journal.New(mount{disk: d}) }

// tryLock returns nil if p now holds the lock, and else what to wait for.
func (d *disk) tryLock(p *process, name string) (freed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if held, ok := d.locks[name]; ok {
		return held.freed
	}
	d.locks[name] = lock{p, make(chan struct{})}
	return nil
}

// release frees p's lock of that name, or with none all of them, and reports whether it held any.
func (d *disk) release(p *process, name string) (held bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.locks, func(n string, l lock) bool {
		if l.holder != p || (name != "" && n != name) {
			return false
		}
		close(l.freed)
		held = true
		return true
	})
	return held
}

// A mount is the journal.Disk of one process.
type mount struct {
	*disk
	p *process
}

func (m mount) Path(name string) string { return name }

func (m mount) List(string) ([]string, error) { return nil, errors.ErrUnsupported }

func (m mount) Open(name string) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, ok := m.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (m mount) Write(name string, parts ...[]byte) error {
	if err := m.p.effect("write"); err != nil {
		return err
	}
	err := m.fault("write")
	// A write may also fail after its rename, when the folder is synced.
	if err == nil || chance(m.p.dice("renamed"), 0.2) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.files[name] = slices.Concat(parts...)
		m.p.logf("writes %.12s %s", name[len(folder)+1:], brief(parts[0]))
	}
	return err
}

// brief cuts an entry down to its handle and its state.
func brief(entry []byte) []byte {
	_, rest, _ := bytes.Cut(entry, []byte(`"updated"`))
	_, rest, _ = bytes.Cut(rest, []byte(","))
	return bytes.TrimSpace(rest)
}

func (m mount) Remove(name string) error {
	if err := m.p.effect("remove"); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, name)
	m.p.logf("removes %.12s", name[len(folder)+1:])
	return nil
}

func (m mount) Lock(ctx context.Context, name string) (func(), error) {
	if err := m.p.effect("lock"); err != nil {
		return nil, err
	}
	if err := m.fault("lock"); err != nil {
		return nil, err
	}
	for !m.p.dead.Load() {
		freed := m.tryLock(m.p, name)
		if freed == nil {
			return func() { m.release(m.p, name) }, nil
		}
		m.p.reach("a lock is contended")
		if !pause(ctx, forever, freed) {
			return nil, ctx.Err()
		}
		time.Sleep(upTo(m.p.dice("relock"), time.Millisecond))
	}
	return nil, errDead
}

// Raise does nothing at times, as on a system that has no flags.
func (m mount) Raise(name string) {
	if m.p.effect("raise a flag") == nil && chance(m.p.dice("flag"), 0.7) {
		m.flags.Store(name, true)
	}
}

func (m mount) Lower(name string) error {
	if err := m.p.effect("lower a flag"); err != nil {
		return err
	}
	m.flags.Delete(name)
	return nil
}

func (m mount) IsUp(name string) bool {
	_, up := m.flags.Load(name)
	if up {
		m.p.reach("an intent is found unsent")
	}
	return up
}

func (m mount) fault(op string) error {
	if m.p.calm.Load() || !chance(m.p.dice("full"), m.p.diskFaults) {
		return nil
	}
	m.p.diskFailed.Store(true)
	m.p.reach("fault: full disk")
	m.p.logf("cannot %s: the disk is full", op)
	return syscall.ENOSPC
}
