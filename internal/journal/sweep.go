package journal

import (
	"context"
	"os"
	"path"
	"strings"
	"time"

	"mcptask/internal/safefile"
)

// abandonedAfter is far longer than any write takes.
const abandonedAfter = time.Hour

// Sweep removes the half-written files and the locks that killed processes left.
func (j *Journal) Sweep() {
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	for name := range j.files("") {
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
