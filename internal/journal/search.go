package journal

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcptask/internal/store"
)

// Has reports whether there is an item for the work, usable or not.
func (j *Journal) Has(ctx context.Context, folder string, ref Ref) (bool, error) {
	_, _, err := j.store.Head(ctx, ref.path(folder))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, readFault(err)
}

// Find returns the folders of the servers that have work by that name. It
// knows the servers that were there when it was first called.
func (j *Journal) Find(ctx context.Context, ref Ref) ([]string, error) {
	folders, err := j.knownFolders(ctx)
	if err != nil {
		return nil, readFault(err)
	}
	var found []string
	for _, folder := range folders {
		has, err := j.Has(ctx, folder, ref)
		if err != nil {
			return nil, err
		}
		if has {
			found = append(found, folder)
		}
	}
	return found, nil
}

func (j *Journal) knownFolders(ctx context.Context) (_ []string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.folders == nil {
		j.folders, err = j.listFolders(ctx)
	}
	return j.folders, err
}

func (j *Journal) listFolders(ctx context.Context) ([]string, error) {
	if lister, ok := j.store.(store.FolderLister); ok {
		return lister.Folders(ctx)
	}
	folders := map[string]bool{}
	for name, err := range j.store.List(ctx, "") {
		if err != nil {
			return nil, err
		}
		if folder, _, nested := strings.Cut(name, "/"); nested {
			folders[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(folders)), nil
}

// All yields each entry without its result, of one server or, with folder
// empty, of all. An entry that cannot be read yields its error.
func (j *Journal) All(ctx context.Context, folder string) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		atOnce := 1
		if j.IsShared() {
			atOnce = requestsAtOnce
		}
		var names []string
		for name, err := range j.store.List(ctx, folder) {
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			if err != nil && !yield(nil, readFault(err)) {
				return
			}
			if err == nil && strings.HasSuffix(name, extension) {
				names = append(names, name)
			}
			if len(names) < atOnce {
				continue
			}
			if !j.yieldEntries(ctx, names, yield) {
				return
			}
			names = names[:0]
		}
		j.yieldEntries(ctx, names, yield)
	}
}

// yieldEntries reads the items at once, and reports whether yield wants more.
func (j *Journal) yieldEntries(ctx context.Context, names []string, yield func(*Entry, error) bool) bool {
	headers, errs := make([]*header, len(names)), make([]error, len(names))
	var reading sync.WaitGroup
	for i, name := range names {
		read := func() { headers[i], _, errs[i] = j.read(ctx, name, false) }
		if i == len(names)-1 {
			read()
		} else {
			reading.Go(read)
		}
	}
	reading.Wait()
	for i, h := range headers {
		if errs[i] != nil && !yield(nil, errs[i]) {
			return false
		}
		if h != nil && h.See == "" && !yield(&h.Entry, nil) {
			return false
		}
	}
	return true
}
