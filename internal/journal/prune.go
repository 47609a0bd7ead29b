package journal

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"time"

	"mcptask/internal/safefile"
)

// abandonedAfter is far longer than any write takes.
const abandonedAfter = time.Hour

// Prune removes the work that had ended before the given time, of one server
// or, with folder empty, of all. It returns how much that was. Entries that it
// cannot read are left alone.
func (j *Journal) Prune(folder string, before time.Time) (removed int, err error) {
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	due := func(e *Entry) bool { return e != nil && e.Status.Ended() && e.Updated.Before(before) }
	for e := range j.All(folder) {
		if !due(e) {
			continue
		}
		// Its key may be submitted anew at this moment.
		release, claimErr := j.Claim(noWait, e.Server.Folder, e.Ref())
		if errors.Is(claimErr, context.Canceled) {
			continue
		} else if claimErr != nil {
			return removed, claimErr
		}
		if now, _ := j.Get(e.Server.Folder, e.Ref()); due(now) {
			err = j.Remove(e.Server.Folder, e.Ref())
			removed++
		}
		if release(); err != nil {
			return removed - 1, err
		}
	}
	j.sweep(noWait, folder)
	return removed, nil
}

// sweep removes the half-written files and the locks that killed processes left.
func (j *Journal) sweep(noWait context.Context, folder string) {
	for name := range j.files(folder) {
		switch extension := path.Ext(name); {
		case strings.HasPrefix(path.Base(name), safefile.TempPrefix):
			if info, err := os.Stat(j.disk.Path(name)); err == nil && time.Since(info.ModTime()) > abandonedAfter {
				_ = j.disk.Remove(name) // or the next sweep will
			}
		case extension == ".lock", extension == ".claim":
			if unlock, err := j.disk.Lock(noWait, name); err == nil {
				unlock()
			}
		}
	}
}
