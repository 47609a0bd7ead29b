// Package journal keeps handles, intents and results on disk.
//
// Each server has a folder, and each piece of work one file in it, named by a
// hash of its key or else of its id. Its other ids are files that point there.
// So finding an entry never scans, and every change is one atomic write.
package journal

import (
	"context"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Journal is safe for concurrent use, by goroutines and by processes.
type Journal struct {
	disk    Disk
	folders func() ([]string, error)
}

// New returns the journal on disk. It touches nothing until it is used.
func New(disk Disk) *Journal {
	return &Journal{disk: disk, folders: sync.OnceValues(func() ([]string, error) { return disk.List("") })}
}

// Get returns the entry without its result, or nil if there is none.
func (j *Journal) Get(folder string, ref Ref) (*Entry, error) { return j.get(folder, ref, false) }

// Load is [Journal.Get] with the result.
func (j *Journal) Load(folder string, ref Ref) (*Entry, error) { return j.get(folder, ref, true) }

func (j *Journal) get(folder string, ref Ref, withResult bool) (*Entry, error) {
	name := path.Join(folder, ref.file())
	h, err := j.read(name, withResult)
	pointed := h != nil && h.See != ""
	if pointed {
		name = path.Join(folder, h.See)
		h, err = j.read(name, withResult)
	}
	switch {
	case h == nil:
		return nil, err
	case h.See == "" && h.Server.Folder == folder && h.path() == name && (ref.Key != "" || slices.Contains(h.ids(), ref.ID)):
		return &h.Entry, nil
	case pointed:
		return nil, nil // the key has been forgotten and used again
	}
	return nil, &UnreadableError{Path: j.disk.Path(name), Err: errors.New("it describes other work")}
}

// Find returns the folders of the servers that have work by that name. It
// knows the servers that were there when it was first called.
func (j *Journal) Find(ref Ref) ([]string, error) {
	folders, err := j.folders()
	var found []string
	for _, folder := range folders {
		if j.Has(folder, ref) {
			found = append(found, folder)
		}
	}
	return found, err
}

// Has reports whether there is a file for the work, readable or not.
func (j *Journal) Has(folder string, ref Ref) bool {
	f, err := j.disk.Open(path.Join(folder, ref.file()))
	if err == nil {
		f.Close()
	}
	return !isMissing(err)
}

// Put stores the entry with its result, durably. Where another process may
// store the same work, hold [Journal.Lock] from reading it until here.
func (j *Journal) Put(e *Entry) error {
	e.Updated = time.Now().UTC()
	if err := j.write(e.path(), header{Entry: *e}); err != nil {
		return err
	}
	return j.Link(e)
}

// Link makes each of the entry's ids lead to it, unless later work has that id.
func (j *Journal) Link(e *Entry) error {
	own := e.Ref().file()
	for _, id := range e.ids() {
		file := Ref{ID: id}.file()
		name := path.Join(e.Server.Folder, file)
		if file == own {
			continue
		}
		if h, _ := j.read(name, false); h != nil && (h.See == own || h.Started.After(e.Started)) {
			continue
		}
		if err := j.write(name, header{See: own, Entry: Entry{Started: e.Started}}); err != nil {
			return err
		}
	}
	return nil
}

// Lock guards a short read and write of an entry.
func (j *Journal) Lock(ctx context.Context, e *Entry) (unlock func(), _ error) {
	return j.disk.Lock(ctx, e.path()+".lock")
}

// Claim is the right to send something for a piece of work: its call, or an
// answer. It may be held for hours. An intent that nobody has claimed is that
// of a process that died. With a done ctx, Claim does not wait.
func (j *Journal) Claim(ctx context.Context, folder string, ref Ref) (release func(), _ error) {
	return j.disk.Lock(ctx, path.Join(folder, ref.file()+".claim"))
}

// Remove drops the work that ref names, also if its entry is damaged.
func (j *Journal) Remove(folder string, ref Ref) error {
	e, _ := j.Get(folder, ref)
	if e == nil {
		return j.disk.Remove(path.Join(folder, ref.file()))
	}
	for _, id := range e.ids() {
		name := path.Join(folder, Ref{ID: id}.file())
		if h, _ := j.read(name, false); h != nil && h.See == e.Ref().file() {
			if err := j.disk.Remove(name); err != nil {
				return err
			}
		}
	}
	return j.disk.Remove(e.path())
}

// All yields each entry without its result, of one server or, with folder
// empty, of all. A file that cannot be read yields its error.
func (j *Journal) All(folder string) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for name, err := range j.files(folder) {
			var h *header
			if err == nil && strings.HasSuffix(name, extension) {
				h, err = j.read(name, false)
			}
			if err != nil && !yield(nil, err) {
				return
			}
			if h != nil && h.See == "" && !yield(&h.Entry, nil) {
				return
			}
		}
	}
}

func (j *Journal) files(folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		folders, err := []string{folder}, error(nil)
		if folder == "" {
			folders, err = j.disk.List("")
		}
		for _, folder := range folders {
			names, listErr := j.disk.List(folder)
			err = errors.Join(err, listErr)
			for _, name := range names {
				if !yield(path.Join(folder, name), nil) {
					return
				}
			}
		}
		if err != nil {
			yield("", err)
		}
	}
}
