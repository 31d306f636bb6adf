package bench

import (
	"fmt"
	"slices"
	"time"
)

// The targets are stated for targetCase, unless they name another.
var (
	targetCase              = Case{Tool: Poolwright, Pools: 1000, LatencyMS: 20}
	slowCase                = Case{Tool: Poolwright, Pools: 1000, LatencyMS: 200}
	fullEstate, tenthEstate = estateOf(10_000), estateOf(1000)
	largeCase               = Case{Tool: Poolwright, Pools: 10_000, LatencyMS: 20}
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

// changes are the phases in which a user changes every Pool.
var changes = []Phase{Create, Update, Delete}

func targets() []target {
	return slices.Concat(speedTargets(), countTargets(), estateTargets(), growthTargets())
}

func timeRatio(phase Phase, of, to Case) func(lookup) float64 {
	return func(get lookup) float64 { return get(of, phase).Seconds / get(to, phase).Seconds }
}

func timesTheFloor(phase Phase, of Case) func(lookup) float64 {
	return timeRatio(phase, of, of.with(Floor))
}

func secondsOf(r Result) float64 { return r.Seconds }

func cpuOf(r Result) float64 { return r.CPUSeconds }

func memoryOf(r Result) float64 { return float64(r.PeakRSSMiB) }

func allRequests(r Result) float64 { return float64(total(r.Requests) + r.WatchReplies) }

// highest is the largest of a figure in some phases.
func highest(figure func(Result) float64, of Case, phases ...Phase) func(lookup) float64 {
	return func(get lookup) (most float64) {
		for _, phase := range phases {
			most = max(most, figure(get(of, phase)))
		}
		return most
	}
}

func speedTargets() (all []target) {
	for _, phase := range changes {
		all = append(all, atMost(1.3, fmt.Sprint(phase, ": times the floor"), timesTheFloor(phase, targetCase)))
	}
	for _, phase := range changes {
		all = append(all, atMost(1.1, fmt.Sprint(phase, " at 200 ms: times the floor"), timesTheFloor(phase, slowCase)))
	}
	for _, phase := range changes {
		all = append(all, target{
			what: fmt.Sprint(phase, ": times as fast as OpenTofu"), bound: 2, atLeast: true,
			figure: timeRatio(phase, targetCase.with(TofuDefault), targetCase),
		})
	}
	return append(all,
		atMost(1, "one edit: seconds to its repair, p99", func(get lookup) float64 { return get(targetCase, Repair).P99Seconds }),
		atMost(3, "1,000 edits at once: times the floor", timesTheFloor(Drift, targetCase)))
}

func countTargets() []target {
	requests := func(phase Phase, per int) func(lookup) float64 {
		return func(get lookup) float64 { return float64(total(get(targetCase, phase).Requests)) / float64(per) }
	}
	writes := func(phase Phase, per int) func(lookup) float64 {
		return func(get lookup) float64 { return float64(get(targetCase, phase).Writes["pools"]) / float64(per) }
	}
	pools := targetCase.Pools
	return []target{
		atMost(2.1, "create: vCenter requests a pool", requests(Create, pools)),
		atMost(1.1, "update: vCenter requests a pool", requests(Update, pools)),
		atMost(3.1, "delete: vCenter requests a pool", requests(Delete, pools)),
		atMost(3, "create: writes to each Pool", writes(Create, pools)),
		atMost(1, "update: writes to each Pool", writes(Update, pools)),
		atMost(11, "rest: requests beside the watch (a usage poll is 10, a keep-alive 1)", requests(Rest, 1)),
		atMost(0, "rest: writes to Pools", writes(Rest, 1)),
		atMost(25, "restart: requests, the watch's included", highest(allRequests, targetCase, Restart)),
		atMost(1, "restart: logins", func(get lookup) float64 { return float64(get(targetCase, Restart).Requests["Login"]) }),
		atMost(0, "restart: writes to Pools", writes(Restart, 1)),
		atMost(30, "usage over 30 days: requests, the watch's included", highest(allRequests, targetCase, Usage)),
	}
}

func estateTargets() []target {
	const recordInterval = 10 * time.Second
	objects := fullEstate.Pools + fullEstate.VMs + fullEstate.Pools/poolsPerParent*hostsPerCluster
	return []target{
		atMost(1.3, "restore: times the floor", timesTheFloor(Restore, restoreCase)),
		atMost(2.1, "restore: requests a VM, the watch's included", func(get lookup) float64 {
			return allRequests(get(restoreCase, Restore)) / float64(restoreCase.VMs)
		}),
		atMost(220, "estate: the operator's peak MiB", highest(memoryOf, fullEstate, Takeover, Resume, Churn)),
		atMost(320, "estate: the same with selectors on every Pool", highest(memoryOf, fullEstate, Select, ResumeSelecting)),
		atMost(10, "estate: seconds from a restart until hand edits are undone", highest(secondsOf, fullEstate, Resume)),
		atMost(1, "estate, 100 VM moves a second: writes to a Pool in 10 s", func(get lookup) float64 {
			return float64(get(fullEstate, Churn).MostWritesToOnePool) / float64(churnTime/recordInterval)
		}),
		atMost(1, "estate, 100 VM moves a second: seconds to a repair, p99", func(get lookup) float64 {
			return get(fullEstate, Churn).P99Seconds
		}),
		atMost(15, "estate: seconds for audit", highest(secondsOf, fullEstate, Audit)),
		atMost(1, "estate: audit's requests for 100 objects, the watch's included", func(get lookup) float64 {
			return allRequests(get(fullEstate, Audit)) / float64(objects) * 100
		}),
		atMost(0.5, "10,000 Pools: a new one's wait in a restart, as a part of the others'", func(get lookup) float64 {
			return get(largeCase, Newcomer).Seconds / get(largeCase, Newcomer).BacklogSeconds
		}),
	}
}

// growthTargets compare the estate with a tenth of it.
func growthTargets() (all []target) {
	const most = 12
	add := func(what string, phases ...Phase) {
		all = append(all,
			atMost(most, "ten times the size: times the CPU of "+what, func(get lookup) float64 {
				var small, large float64
				for _, phase := range phases {
					small, large = small+cpuOf(get(tenthEstate, phase)), large+cpuOf(get(fullEstate, phase))
				}
				return large / small
			}),
			atMost(most, "ten times the size: times the memory of "+what, func(get lookup) float64 {
				return highest(memoryOf, fullEstate, phases...)(get) / highest(memoryOf, tenthEstate, phases...)(get)
			}))
	}
	for _, phase := range []Phase{Import, Plan, Audit, WriteReport} {
		add(string(phase), phase)
	}
	add("the operator", Takeover, Resume)
	add("the operator with selectors", Select, ResumeSelecting)
	return all
}
