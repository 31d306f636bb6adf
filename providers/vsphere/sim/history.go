package sim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// DefaultQueryLimit is vCenter's default for config.vpxd.stats.maxQueryMetrics.
const DefaultQueryLimit = 256

const queryLimitMessage = "This operation is restricted by the administrator - 'vpxd.stats.maxQueryMetrics'. " +
	"Contact your system administrator."

// Profile gives what the VMs directly in a pool used at a moment.
type Profile func(time.Time) (cpuMHz, memoryMB int64)

// Steady is the Profile of VMs whose use never changes.
func Steady(cpuMHz, memoryMB int64) Profile {
	return func(time.Time) (int64, int64) { return cpuMHz, memoryMB }
}

// histories is what the performance manager has recorded.
type histories struct {
	profiles map[Ref]pastUse
	// gaps has those of all objects under the zero Ref.
	gaps       map[Ref][][2]time.Time
	queryLimit int
}

type pastUse struct {
	since   time.Time
	profile Profile
}

func newHistories() histories {
	return histories{profiles: map[Ref]pastUse{}, gaps: map[Ref][][2]time.Time{}, queryLimit: DefaultQueryLimit}
}

// SetHistory gives a pool, or a cluster's root, a past. The pools above it include it in theirs.
// A pool with no past in or below it is too new to have a sample.
func (v *VCenter) SetHistory(pool Ref, since time.Time, profile Profile) {
	v.locked(func() { v.histories.profiles[v.mustPool(pool).Self] = pastUse{since, profile} })
}

// AddHistoryGap loses the samples that end after from, up to and including to: those of these pools or, with none, of all.
// The pools above one still include its use.
func (v *VCenter) AddHistoryGap(from, to time.Time, pools ...Ref) {
	if len(pools) == 0 {
		pools = []Ref{{}}
	}
	v.locked(func() {
		for _, ref := range pools {
			v.histories.gaps[ref] = append(v.histories.gaps[ref], [2]time.Time{from, to})
		}
	})
}

// SetQueryLimit sets the most entities times counters in one query for history. With -1 there is none.
func (v *VCenter) SetQueryLimit(metrics int) { v.locked(func() { v.histories.queryLimit = metrics }) }

// SetStatisticsLevel sets which counters are kept in the samples of that length. Level 0 disables those samples.
func (v *VCenter) SetStatisticsLevel(sample time.Duration, level int32) {
	v.locked(func() {
		manager := v.performanceManager()
		manager.HistoricalInterval = slices.Clone(manager.HistoricalInterval) // vcsim's instances share it
		for i := range manager.HistoricalInterval {
			if interval := &manager.HistoricalInterval[i]; interval.SamplingPeriod == int32(sample.Seconds()) {
				interval.Enabled, interval.Level = level > 0, cmp.Or(level, interval.Level)
			}
		}
	})
}

// RenumberCounters gives every counter another key, as they differ between vCenters.
func (v *VCenter) RenumberCounters(offset int32) {
	v.locked(func() {
		manager := v.performanceManager()
		manager.PerfCounter = slices.Clone(manager.PerfCounter)
		for i := range manager.PerfCounter {
			manager.PerfCounter[i].Key += offset
		}
	})
}

func (v *VCenter) performanceManager() *simulator.PerformanceManager {
	return v.objects.Get(*v.content.PerfManager).(*simulator.PerformanceManager)
}

// poolCounters are those that the simulator keeps for pools and clusters, each with its value for some MHz and MB.
var poolCounters = map[string]func(amounts) int64{
	"cpu.usagemhz.average": func(a amounts) int64 { return a[cpu] },
	"mem.consumed.average": func(a amounts) int64 { return a[memory] * 1024 },
	"mem.granted.average":  func(a amounts) int64 { return a[memory] * 1024 },
}

// historyCall answers for pools and clusters, and leaves hosts and VMs to vcsim.
func (v *VCenter) historyCall(r *request) (response, types.BaseMethodFault) {
	ours := func(ref Ref) bool { return isA(ref.Type, "ResourcePool") || isA(ref.Type, "ComputeResource") }
	switch body := r.Body.(type) {
	case *types.QueryPerfProviderSummary:
		if ours(body.Entity) {
			summary := types.PerfProviderSummary{Entity: body.Entity, SummarySupported: !v.options.ESXi, RefreshRate: -1}
			return &types.QueryPerfProviderSummaryResponse{Returnval: summary}, nil
		}
	case *types.QueryPerf:
		if slices.ContainsFunc(body.QuerySpec, func(spec types.PerfQuerySpec) bool { return ours(spec.Entity) }) {
			return v.queryHistory(r.session.account, body.QuerySpec)
		}
	}
	return nil, nil
}

func (v *VCenter) queryHistory(by *account, specs []types.PerfQuerySpec) (response, types.BaseMethodFault) {
	metrics := 0
	for _, spec := range specs {
		metrics += cmp.Or(len(spec.MetricId), len(poolCounters))
	}
	if limit := v.histories.queryLimit; limit >= 0 && metrics > limit {
		return nil, &types.RestrictedByAdministrator{Details: "vpxd.stats.maxQueryMetrics"}
	}
	manager, answer := v.performanceManager(), &types.QueryPerfResponse{}
	counters := slices.DeleteFunc(slices.Clone(manager.PerfCounter), func(c types.PerfCounterInfo) bool {
		return poolCounters[counterName(c)] == nil
	})
	for _, spec := range specs {
		// This also refuses real time, which pools and clusters do not have, and all rollups on ESXi.
		at := slices.IndexFunc(manager.HistoricalInterval, func(i types.PerfInterval) bool {
			return i.Enabled && i.SamplingPeriod == cmp.Or(spec.IntervalId, i.SamplingPeriod)
		})
		if at < 0 || v.options.ESXi {
			return nil, &types.InvalidArgument{InvalidProperty: "querySpec.interval"}
		}
		p, missing := v.poolAt(spec.Entity)
		if missing != nil {
			continue
		}
		if fault := v.require(by, "System.View", spec.Entity); fault != nil {
			return nil, fault
		}
		if metric := v.historyOf(p, spec, manager.HistoricalInterval[at], counters); len(metric.SampleInfo) == 0 {
			continue
		} else if spec.Format == string(types.PerfFormatCsv) {
			answer.Returnval = append(answer.Returnval, asCSV(metric))
		} else {
			answer.Returnval = append(answer.Returnval, metric)
		}
	}
	return answer, nil
}

func counterName(c types.PerfCounterInfo) string {
	return c.GroupInfo.GetElementDescription().Key + "." + c.NameInfo.GetElementDescription().Key + "." + string(c.RollupType)
}

func (v *VCenter) historyOf(p *pool, spec types.PerfQuerySpec, interval types.PerfInterval, counters []types.PerfCounterInfo,
) *types.PerfEntityMetric {
	metric := &types.PerfEntityMetric{PerfEntityMetricBase: types.PerfEntityMetricBase{Entity: spec.Entity}}
	pasts := v.pastsBelow(p)
	if len(pasts) == 0 {
		return metric
	}
	now, length := time.Now().UTC(), time.Duration(interval.SamplingPeriod)*time.Second
	born := slices.MinFunc(pasts, func(a, b pastUse) int { return a.since.Compare(b.since) }).since
	starts := []time.Time{born, now.Add(-time.Duration(interval.Length) * time.Second), *cmp.Or(spec.StartTime, &born)}
	until := slices.MinFunc([]time.Time{now, *cmp.Or(spec.EndTime, &now)}, time.Time.Compare)
	var samples []*amounts // nil where one is missing
	for end := slices.MaxFunc(starts, time.Time.Compare).UTC().Truncate(length).Add(length); !end.After(until); end = end.Add(length) {
		metric.SampleInfo = append(metric.SampleInfo, types.PerfSampleInfo{Timestamp: end, Interval: interval.SamplingPeriod})
		if notRolledUp := now.Sub(end) < length; notRolledUp || v.inGap(p.Self, end) {
			samples = append(samples, nil)
		} else {
			samples = append(samples, new(meanUse(pasts, end, length)))
		}
	}
	for _, counter := range counters {
		id := types.PerfMetricId{CounterId: counter.Key}
		asked := len(spec.MetricId) == 0 || slices.ContainsFunc(spec.MetricId, func(m types.PerfMetricId) bool {
			return m.CounterId == counter.Key && (m.Instance == "" || m.Instance == "*")
		})
		if !asked || counter.Level > interval.Level {
			continue
		}
		values, valueOf := slices.Repeat([]int64{-1}, len(samples)), poolCounters[counterName(counter)]
		for i, sample := range samples {
			if sample != nil {
				values[i] = valueOf(*sample)
			}
		}
		metric.Value = append(metric.Value, &types.PerfMetricIntSeries{PerfMetricSeries: types.PerfMetricSeries{Id: id}, Value: values})
	}
	return metric
}

func (v *VCenter) pastsBelow(p *pool) (pasts []pastUse) {
	if past, ok := v.histories.profiles[p.Self]; ok {
		pasts = append(pasts, past)
	}
	for _, child := range p.named {
		pasts = append(pasts, v.pastsBelow(child)...)
	}
	return pasts
}

func (v *VCenter) inGap(pool Ref, end time.Time) bool {
	holds := func(gap [2]time.Time) bool { return end.After(gap[0]) && !end.After(gap[1]) }
	return slices.ContainsFunc(v.histories.gaps[pool], holds) || slices.ContainsFunc(v.histories.gaps[Ref{}], holds)
}

// meanUse looks at each profile once in two hours. It rounds pool by pool, so a parent is exactly the sum of its parts.
func meanUse(pasts []pastUse, end time.Time, length time.Duration) (sum amounts) {
	looks := max(int64(length/(2*time.Hour)), 1)
	for _, past := range pasts {
		var total amounts
		for i := range looks {
			if end.After(past.since) {
				cpuMHz, memoryMB := past.profile(end.Add(-time.Duration(int64(length) * (2*i + 1) / (2 * looks))))
				total[cpu], total[memory] = total[cpu]+cpuMHz, total[memory]+memoryMB
			}
		}
		sum[cpu], sum[memory] = sum[cpu]+total[cpu]/looks, sum[memory]+total[memory]/looks
	}
	return sum
}

func asCSV(metric *types.PerfEntityMetric) *types.PerfEntityMetricCSV {
	var info []string
	for _, sample := range metric.SampleInfo {
		info = append(info, strconv.Itoa(int(sample.Interval)), sample.Timestamp.Format(time.RFC3339))
	}
	csv := &types.PerfEntityMetricCSV{PerfEntityMetricBase: metric.PerfEntityMetricBase, SampleInfoCSV: strings.Join(info, ",")}
	for _, series := range metric.Value {
		series := series.(*types.PerfMetricIntSeries)
		values := make([]string, len(series.Value))
		for i, value := range series.Value {
			values[i] = strconv.FormatInt(value, 10)
		}
		csv.Value = append(csv.Value,
			types.PerfMetricSeriesCSV{PerfMetricSeries: series.PerfMetricSeries, Value: strings.Join(values, ",")})
	}
	return csv
}
