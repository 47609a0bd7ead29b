package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneRuntime fits Go's defaults to a command with this many tasks or rows, unless the user has set them.
func tuneRuntime(total int) {
	// A sync keeps its processor for a while, so with only one or two the syncs go one by one.
	if total >= 1000 && runtime.GOMAXPROCS(0) < 4 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(4)
	}
	// The work fills the heap and stays, and by default the heap grows to twice that.
	if total > 50_000 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
