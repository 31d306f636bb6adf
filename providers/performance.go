package providers

import (
	"context"
	"time"
)

// Performance is a Session that can read the history of use that vCenter keeps. The Read-only role is enough.
type Performance interface {
	// UsageHistory reads the period that ends now by the server's clock, in the finest samples that reach back
	// so far. If none do, it reads as far back as there are any. It tells progress, which may be nil, how many
	// pools it has read. It fails with NotSupported where no history is kept, as on ESXi.
	UsageHistory(ctx context.Context, pools []ID, period time.Duration, progress func(done int)) (UsageHistory, error)
}

// UsageHistory is what pools have used between two times. A pool's use includes that of the pools below it.
type UsageHistory struct {
	// Start and End are a whole number of Intervals apart.
	Start, End time.Time
	// Interval is the length of the samples that were asked for. The server may answer with another.
	Interval time.Duration
	// Samples has, for each pool, those that the server has, oldest first. Time that none covers is a gap.
	Samples map[ID][]UsageSample
	// Refused are the pools that the server's limit on queries does not let through, even one at a time.
	Refused []ID
}

// UsageSample is the mean use in the Length of time before End.
type UsageSample struct {
	End    time.Time
	Length time.Duration
	// CPUMHz and MemoryMB are NotMeasured in a gap. Memory is what the VMs consume on their hosts.
	CPUMHz, MemoryMB int64
}

// NotMeasured stands for a figure that a sample lacks.
const NotMeasured int64 = -1
