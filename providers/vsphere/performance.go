package vsphere

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

var _ providers.Performance = (*session)(nil)

const (
	// The counters that vCenter keeps for pools at every statistics level. Their numbers differ between vCenters.
	cpuCounter    = "cpu.usagemhz.average"
	memoryCounter = "mem.consumed.average"

	// queryLimitSetting caps pools times counters in one query. Most vCenters do not list it, so it cannot be read.
	queryLimitSetting = "config.vpxd.stats.maxQueryMetrics"
	// poolsPerQuery fits the setting's default of 256.
	poolsPerQuery = 128
	// hopelessRefusals is how many single pools may be refused, before any query has passed, until we stop asking.
	hopelessRefusals = 4

	kbPerMB = 1024
)

// historyReader reads one period for many pools.
type historyReader struct {
	*session
	cpuID, memoryID int32
	history         providers.UsageHistory
	// answered says that some query has passed the limit.
	answered bool
}

func (s *session) UsageHistory(ctx context.Context, pools []providers.ID, period time.Duration, progress func(int),
) (providers.UsageHistory, error) {
	if err := s.needVCenter("history of use"); err != nil {
		return providers.UsageHistory{}, err
	}
	r, err := s.newHistoryReader(ctx, period)
	if err != nil {
		return providers.UsageHistory{}, err
	}
	for done, size := 0, poolsPerQuery; done < len(pools); {
		batch := pools[done:min(done+size, len(pools))]
		passed, err := r.readSplitting(ctx, batch)
		if err != nil {
			return providers.UsageHistory{}, err
		}
		done, size = done+len(batch), max(passed, 1)
		if progress != nil {
			progress(done)
		}
	}
	return r.history, nil
}

func (s *session) newHistoryReader(ctx context.Context, period time.Duration) (*historyReader, error) {
	managers, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		return query("PerformanceManager", []string{"perfCounter", "historicalInterval"}, *l.content.PerfManager)
	})
	if err != nil {
		return nil, err
	}
	if len(managers) == 0 {
		return nil, failure(providers.NotSupported, "this vCenter has no performance manager")
	}
	if err := unreadable(managers[0].MissingSet); err != nil {
		return nil, err
	}
	ids := map[string]int32{}
	for _, c := range valueOf[types.ArrayOfPerfCounterInfo](managers[0], "perfCounter").PerfCounterInfo {
		if c.GroupInfo != nil && c.NameInfo != nil {
			ids[c.GroupInfo.GetElementDescription().Key+"."+c.NameInfo.GetElementDescription().Key+"."+string(c.RollupType)] = c.Key
		}
	}
	for _, name := range []string{cpuCounter, memoryCounter} {
		if _, ok := ids[name]; !ok {
			return nil, failure(providers.NotSupported, "this vCenter has no counter %s", name)
		}
	}
	interval, kept := chooseInterval(valueOf[types.ArrayOfPerfInterval](managers[0], "historicalInterval").PerfInterval, period)
	if interval == 0 {
		return nil, failure(providers.NotSupported, "this vCenter keeps no history: every interval is disabled in its statistics settings")
	}
	var now *time.Time
	err = s.call(ctx, "CurrentTime", reads, func(ctx context.Context, l *login) (err error) {
		now, err = methods.GetCurrentTime(ctx, l.soap)
		return err
	})
	if err != nil {
		return nil, err
	}
	end := now.UTC().Truncate(interval)
	return &historyReader{
		session: s, cpuID: ids[cpuCounter], memoryID: ids[memoryCounter],
		history: providers.UsageHistory{
			Start: end.Add(-max(min(period, kept).Truncate(interval), interval)), End: end, Interval: interval,
			Samples: map[providers.ID][]providers.UsageSample{},
		},
	}, nil
}

// chooseInterval gives the shortest samples that are kept for the whole period or, if none are, those that are kept longest.
func chooseInterval(intervals []types.PerfInterval, period time.Duration) (interval, kept time.Duration) {
	slices.SortFunc(intervals, func(a, b types.PerfInterval) int { return cmp.Compare(a.SamplingPeriod, b.SamplingPeriod) })
	for _, candidate := range intervals {
		length := time.Duration(candidate.Length) * time.Second
		if candidate.Enabled && kept < period && length > kept {
			interval, kept = time.Duration(candidate.SamplingPeriod)*time.Second, length
		}
	}
	return interval, kept
}

// readSplitting halves a query until vCenter's limit lets it through, and gives the most pools that passed at once.
func (r *historyReader) readSplitting(ctx context.Context, pools []providers.ID) (passed int, err error) {
	tooLarge, err := r.read(ctx, pools)
	switch {
	case err != nil:
		return 0, err
	case !tooLarge:
		r.answered = true
		return len(pools), nil
	case len(pools) == 1:
		r.history.Refused = append(r.history.Refused, pools[0])
		if !r.answered && len(r.history.Refused) >= hopelessRefusals {
			return 0, failure(providers.NotSupported,
				"vCenter refuses the history of even one pool; raise its setting %s", queryLimitSetting)
		}
		return 0, nil
	}
	for half := range slices.Chunk(pools, (len(pools)+1)/2) {
		n, err := r.readSplitting(ctx, half)
		if err != nil {
			return 0, err
		}
		passed = max(passed, n)
	}
	return passed, nil
}

func (r *historyReader) read(ctx context.Context, pools []providers.ID) (tooLarge bool, err error) {
	specs := make([]types.PerfQuerySpec, len(pools))
	for i, id := range pools {
		specs[i] = types.PerfQuerySpec{
			Entity: r.referenceTo(id), StartTime: &r.history.Start, EndTime: &r.history.End,
			IntervalId: int32(r.history.Interval.Seconds()),
			MetricId:   []types.PerfMetricId{{CounterId: r.cpuID}, {CounterId: r.memoryID}},
			// The other format spends several XML elements on each sample.
			Format: string(types.PerfFormatCsv),
		}
	}
	var answers []types.BasePerfEntityMetricBase
	err = r.call(ctx, "QueryPerf", reads, func(ctx context.Context, l *login) error {
		res, err := methods.QueryPerf(ctx, l.soap, &types.QueryPerf{This: *l.content.PerfManager, QuerySpec: specs})
		if err != nil {
			tooLarge = fault.Is(err, &types.RestrictedByAdministrator{}) || strings.Contains(err.Error(), "maxQueryMetrics")
			return err
		}
		answers = res.Returnval
		return nil
	})
	if tooLarge {
		return true, nil
	}
	for _, answer := range answers {
		if metrics, ok := answer.(*types.PerfEntityMetricCSV); ok {
			r.history.Samples[idOf(metrics.Entity)] = r.samplesOf(metrics)
		}
	}
	return false, err
}

// samplesOf reads "seconds,time,seconds,time", and one list of values for each counter. What cannot be read is a gap.
func (r *historyReader) samplesOf(metrics *types.PerfEntityMetricCSV) []providers.UsageSample {
	values := map[int32][]string{}
	for _, series := range metrics.Value {
		if series.Id.Instance == "" {
			values[series.Id.CounterId] = strings.Split(series.Value, ",")
		}
	}
	info := strings.Split(metrics.SampleInfoCSV, ",")
	samples := make([]providers.UsageSample, 0, len(info)/2)
	for i := range len(info) / 2 {
		seconds, errLength := strconv.Atoi(info[2*i])
		end, errEnd := time.Parse(time.RFC3339, info[2*i+1])
		if errLength == nil && errEnd == nil {
			samples = append(samples, providers.UsageSample{
				End: end, Length: time.Duration(seconds) * time.Second,
				CPUMHz: figureAt(values[r.cpuID], i, 1), MemoryMB: figureAt(values[r.memoryID], i, kbPerMB),
			})
		}
	}
	slices.SortFunc(samples, func(a, b providers.UsageSample) int { return a.End.Compare(b.End) })
	return samples
}

func figureAt(values []string, i int, unit int64) int64 {
	if i >= len(values) {
		return providers.NotMeasured
	}
	n, err := strconv.ParseInt(values[i], 10, 64)
	if err != nil || n < 0 {
		return providers.NotMeasured
	}
	return (n + unit/2) / unit
}
