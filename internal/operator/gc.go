package operator

import (
	"os"
	"runtime/debug"
)

// gcPercent lets the heap grow by half between collections, where Go lets it double. Most of the
// heap is caches, and an operator is given its memory for good but uses its CPU in short bursts.
const gcPercent = 50

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
