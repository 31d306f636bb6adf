package usage

import (
	"fmt"
	"time"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

// LeastHistory is how long a pool must have been measured to get advice: long enough to have seen each weekday twice.
const LeastHistory = 14 * 24 * time.Hour

// Caveat goes with all advice.
const Caveat = "vCenter's history holds averages, which hide short peaks, and it knows nothing of month ends or seasons outside the period."

const (
	// headroom is what a proposed setting leaves above the use that it is based on.
	headroom = 1.2
	// worthAnEdit is the most that a proposed reservation may be of the present one.
	worthAnEdit = 0.8
	// atLimit is the part of a CPU limit at which an average shows that the VMs were held back.
	atLimit = 0.9
	// raisedBy is a guess. History shows what was used, and never what was asked for.
	raisedBy = 1.5
)

// Advice is what to change in one pool's settings.
type Advice struct {
	Server string `json:"server,omitempty"`
	Path   string `json:"path"`
	// Pool is the namespace/name of the Pool whose manifest takes the lines, under spec.resource. Without one, set them in vCenter.
	Pool    string   `json:"pool,omitempty"`
	Changes []Change `json:"changes"`

	pool *capacity.Pool
}

// Change is one line of a manifest.
type Change struct {
	Field string `json:"field"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
	Why   string `json:"why"`
}

// Advise lowers reservations that have gone unused, and raises CPU limits that were reached. It proposes no memory
// limit, which would make VMs swap. It also counts the pools with such settings whose history is too short to judge.
func Advise(trees []*capacity.Pool, history *History) (advice []Advice, tooShort int) {
	for _, top := range trees {
		for pool := range top.All() {
			_, limited := pool.Limit(capacity.CPU)
			reserves := pool.Settings.CPU.Reservation > 0 || pool.Settings.Memory.Reservation > 0
			if pool.Kind != providers.KindPool || !limited && !reserves {
				continue
			}
			if a, judged := advise(pool, history); !judged {
				tooShort++
			} else if len(a.Changes) > 0 {
				advice = append(advice, a)
			}
		}
	}
	return advice, tooShort
}

func advise(p *capacity.Pool, history *History) (a Advice, judged bool) {
	a = Advice{Server: p.Cluster.Server, Path: p.Path, pool: p}
	if p.Manifest != nil && p.Manifest.Decides {
		a.Pool = p.Manifest.String()
	}
	for _, r := range capacity.Resources {
		series := history.Of(p, r)
		// The newest sample is usually not rolled up yet, and a period of just 14 days should not fail for that.
		if time.Duration(len(series.measured())+1)*history.Step < LeastHistory {
			return a, false
		}
		use, reservation := history.Summarize(r, series), p.Allocation(r).Reservation
		needed, why := r.RoundUp(use.P95*headroom), "p95 is "+r.Format(int64(use.P95))
		if least := p.LeastReservation(r); least > needed {
			needed, why = r.RoundUp(float64(least)), why+", and its contents reserve "+r.Format(least)
		}
		// Hidden VMs that are stopped may reserve more than we can tell.
		if reservation > 0 && float64(needed) <= worthAnEdit*float64(reservation) && !p.Partial {
			a.Changes = append(a.Changes, Change{Field: r.Field("Reservation"), From: reservation, To: needed, Why: why})
		}
		if limit, limited := p.Limit(r); r == capacity.CPU && limited && limit > 0 && use.P95 >= atLimit*float64(limit) {
			a.Changes = append(a.Changes, Change{
				Field: r.Field("Limit"), From: limit, To: r.RoundUp(float64(limit) * raisedBy),
				Why: fmt.Sprintf("p95 is %.0f%% of the limit", 100*use.P95/float64(limit)),
			})
		}
	}
	return a, true
}

// Freed is by how much less the trees would reserve if all the advice were taken. That is not the sum of the changes:
// what a pool gives back stays inside its parent's reservation, unless the parent had expanded for it.
func Freed(trees []*capacity.Pool, advice []Advice, r capacity.Resource) (freed int64) {
	lowered := map[*capacity.Pool]int64{}
	for _, a := range advice {
		for _, change := range a.Changes {
			if change.Field == r.Field("Reservation") {
				lowered[a.pool] = change.To
			}
		}
	}
	for _, top := range trees {
		freed += top.Reserved(r) - top.ReservedWith(r, lowered)
	}
	return freed
}
