package bench

import (
	"fmt"
	"slices"
)

// The targets are stated for targetCase, and those of scale for largeCase.
var (
	targetCase = Case{Tool: Poolwright, Pools: 1000, LatencyMS: 20}
	largeCase  = Case{Tool: Poolwright, Pools: 10_000, LatencyMS: 20}
)

// target is one figure and its bound.
type target struct {
	what  string
	bound float64
	// atLeast turns the bound into a lower one.
	atLeast bool
	figure  func(results lookup) float64
}

// lookup gives a result. The target is not measured if one that it asks for is missing.
type lookup func(Case, Phase) Result

func (t target) judge(r *Report) (figure float64, measured, met bool) {
	measured = true
	figure = t.figure(func(of Case, phase Phase) Result {
		result, found := r.find(of, phase)
		measured = measured && found
		return result
	})
	if t.atLeast {
		return figure, measured, figure >= t.bound
	}
	return figure, measured, figure <= t.bound
}

func atMost(bound float64, what string, figure func(lookup) float64) target {
	return target{what: what, bound: bound, figure: figure}
}

func targets() []target {
	requests := func(phase Phase, per int) func(lookup) float64 {
		return func(get lookup) float64 { return float64(total(get(targetCase, phase).Requests)) / float64(per) }
	}
	writes := func(phase Phase, per int) func(lookup) float64 {
		return func(get lookup) float64 { return float64(get(targetCase, phase).Writes["pools"]) / float64(per) }
	}
	ratio := func(phase Phase, of, to Case) func(lookup) float64 {
		return func(get lookup) float64 { return get(of, phase).Seconds / get(to, phase).Seconds }
	}
	pools, changes := targetCase.Pools, []Phase{Create, Update, Delete}
	all := []target{
		atMost(2.1, "create: vCenter requests a pool", requests(Create, pools)),
		atMost(1.1, "update: vCenter requests a pool", requests(Update, pools)),
		atMost(3.1, "delete: vCenter requests a pool", requests(Delete, pools)),
		atMost(3, "create: writes to each Pool", writes(Create, pools)),
		atMost(1, "update: writes to each Pool", writes(Update, pools)),
		atMost(11, "rest: requests beside the watch (a usage poll is 10, a keep-alive 1)", requests(Rest, 1)),
		atMost(0, "rest: writes to Pools", writes(Rest, 1)),
		atMost(25, "restart: requests, the watch's included", func(get lookup) float64 {
			return requests(Restart, 1)(get) + float64(get(targetCase, Restart).WatchReplies)
		}),
		atMost(1, "restart: logins", func(get lookup) float64 { return float64(get(targetCase, Restart).Requests["Login"]) }),
		atMost(0, "restart: writes to Pools", writes(Restart, 1)),
		atMost(1, "one edit: seconds to its repair, p99", func(get lookup) float64 { return get(targetCase, Repair).P99Seconds }),
		atMost(3, "1,000 edits at once: times the floor", ratio(Drift, targetCase, targetCase.with(Floor))),
	}
	for _, phase := range changes {
		all = append(all, atMost(1.3, fmt.Sprint(phase, ": times the floor"), ratio(phase, targetCase, targetCase.with(Floor))))
	}
	for _, phase := range changes {
		all = append(all,
			target{fmt.Sprint(phase, ": times as fast as OpenTofu"), 2, true, ratio(phase, targetCase.with(Tofu), targetCase)})
	}
	growth := func(of func(Result) float64) func(lookup) float64 {
		return func(get lookup) float64 {
			var small, large float64
			for _, phase := range changes {
				small, large = small+of(get(targetCase, phase)), large+of(get(largeCase, phase))
			}
			return large / small
		}
	}
	return slices.Concat(all, []target{
		atMost(0.5, "10,000 Pools: a new one's wait in a restart, as a part of the others'", func(get lookup) float64 {
			return get(largeCase, Newcomer).Seconds / get(largeCase, Newcomer).BacklogSeconds
		}),
		atMost(200, "10,000 Pools and 10,000 Secrets: peak MiB in any phase", func(get lookup) (peak float64) {
			for _, phase := range Phases {
				peak = max(peak, float64(get(largeCase, phase).PeakRSSMiB))
			}
			return peak
		}),
		atMost(12, "1,000 to 10,000 Pools: growth of time to create, update and delete",
			growth(func(r Result) float64 { return r.Seconds })),
		atMost(12, "1,000 to 10,000 Pools: growth of the operator's CPU for that", growth(func(r Result) float64 { return r.CPUSeconds })),
	})
}
