package journal

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"mcptask/internal/safefile"
)

// A Disk holds the journal's files, under slash-separated names.
type Disk interface {
	// Open fails with [fs.ErrNotExist] if there is no such file.
	Open(name string) (io.ReadCloser, error)
	// Write replaces a file, atomically and durably.
	Write(name string, parts ...[]byte) error
	Remove(name string) error
	// List returns the names in a folder, and none if it is missing.
	List(dir string) ([]string, error)
	// Lock is held until unlock, or until the process dies. It tries once even
	// if ctx is done.
	Lock(ctx context.Context, name string) (unlock func(), err error)
	// Path says where a file is, for messages.
	Path(name string) string

	Flags
}

// Dir is the [Disk] that is a folder.
type Dir string

// Path implements [Disk].
func (d Dir) Path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Open implements [Disk].
func (d Dir) Open(name string) (io.ReadCloser, error) {
	f, err := os.Open(d.Path(name))
	if isMissing(err) {
		return nil, fs.ErrNotExist
	}
	return f, err
}

// Write implements [Disk].
func (d Dir) Write(name string, parts ...[]byte) error { return safefile.Write(d.Path(name), parts...) }

// Remove implements [Disk].
func (d Dir) Remove(name string) error {
	if err := os.Remove(d.Path(name)); !isMissing(err) {
		return err
	}
	return nil
}

// List implements [Disk].
func (d Dir) List(dir string) ([]string, error) {
	f, err := os.Open(d.Path(dir))
	if err == nil {
		defer f.Close()
		var names []string
		if names, err = f.Readdirnames(0); err == nil {
			return names, nil
		}
	}
	if isMissing(err) {
		return nil, nil
	}
	return nil, err
}

// Lock implements [Disk].
func (d Dir) Lock(ctx context.Context, name string) (func(), error) {
	return safefile.Lock(ctx, d.Path(name))
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
