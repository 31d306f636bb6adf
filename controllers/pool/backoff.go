package pool

import (
	"slices"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

const (
	// freeRepairs are made at once. Each further one waits twice as long as the last, until none was needed for calmPeriod.
	freeRepairs        = 20
	firstRepairDelay   = 2 * time.Second
	longestRepairDelay = 5 * time.Minute
	calmPeriod         = time.Minute

	// After a failure in vCenter, news brings the next pass no sooner than this, doubling.
	firstRetryDelay   = 100 * time.Millisecond
	longestRetryDelay = 4 * time.Second
)

// backoff slows a Pool down for vCenter's sake: after a failure, and when something keeps undoing its work.
// An edit of the manifest starts it afresh.
type backoff struct {
	generation int64

	failures int
	retryAt  time.Time
	// shortOf is the cluster in which the last attempt found too little room.
	shortOf providers.ID
	// readWhenShort are the objects which that attempt read, some of them only after the refusal. The next pass starts with
	// them. Otherwise it would drop them and subscribe anew, and each new subscription brings yet another pass.
	readWhenShort []dependency

	// editApplied says that something was written for this generation, so that any further write is a repair.
	editApplied bool
	repairs     int
	// repairAt is the earliest time for the next repair.
	repairAt time.Time
}

// remaining says how long to leave the Pool alone, because vCenter has just refused.
func (b *backoff) remaining(pool *api.Pool) time.Duration {
	if b.generation != pool.Generation {
		*b = backoff{generation: pool.Generation}
	}
	return time.Until(b.retryAt)
}

// failed notes a failure in vCenter, and says when to try again if no news comes.
func (b *backoff) failed(reason api.Reason) time.Duration {
	b.failures++
	b.retryAt = time.Now().Add(doubled(firstRetryDelay, b.failures-1, longestRetryDelay))
	if reason == api.ReasonUnreachable {
		return doubled(2*firstRetryDelay, b.failures-1, retryFailed)
	}
	return retryFailed
}

func (b *backoff) succeeded() {
	b.failures, b.retryAt, b.shortOf, b.readWhenShort = 0, time.Time{}, "", nil
}

// wrote notes a pass that changed vCenter. The first for a generation is the edit itself, unless it is known to be drift.
func (b *backoff) wrote(drift bool) {
	if !drift && !b.editApplied {
		b.editApplied = true
		return
	}
	now := time.Now()
	if now.Sub(b.repairAt) > calmPeriod {
		b.repairs = 0
	}
	b.repairs++
	b.repairAt = now
	if b.repairs >= freeRepairs {
		b.repairAt = now.Add(doubled(firstRepairDelay, b.repairs-freeRepairs, longestRepairDelay))
	}
}

func doubled(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times, 20), limit)
}

// mayRepair says that a write is of a kind that puts the pool right, and so one that another tool can undo.
func mayRepair(write converge.Write) bool {
	return write.Action == plan.Create || write.Action == plan.Mark || len(write.Diffs) > 0
}

// countRepeats counts a repair for each write that this pass has had to make again. A pass otherwise counts as one repair,
// and a script that is quick enough could keep it going for many rounds.
func (p *pass) countRepeats() {
	for writes := p.loop.Writes; p.countedWrites < len(writes); p.countedWrites++ {
		write := writes[p.countedWrites]
		repeated := slices.ContainsFunc(writes[:p.countedWrites], func(earlier converge.Write) bool {
			return earlier.Action == write.Action && slices.Equal(earlier.Diffs, write.Diffs)
		})
		if repeated && mayRepair(write) {
			p.memory.backoff.wrote(true)
		}
	}
}
