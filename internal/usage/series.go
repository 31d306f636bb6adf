// Package usage turns vCenter's history into who used what: for each pool or team its own part, so that the rows add up.
package usage

import (
	"math"
	"slices"
	"time"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

// Series is the use of one resource in equal steps of time, oldest first. A gap is NaN,
// so any sum or difference that involves a gap is a gap too, and none can pass for zero.
type Series []float64

// IsGap says that a step of a Series was not measured.
func IsGap(value float64) bool { return math.IsNaN(value) }

// Period is the time that all the series of a History span.
type Period struct {
	Start, End time.Time
	Step       time.Duration
}

// Steps is the length of each series.
func (p Period) Steps() int {
	if p.Step == 0 {
		return 0
	}
	return int(p.End.Sub(p.Start) / p.Step)
}

// History is what pools have used. A pool's series include the pools below it. The zero History has none.
type History struct {
	Period
	series map[*capacity.Pool][len(capacity.Resources)]Series
}

// Add takes one vCenter's history of these pools. The first sets the period, to which the others are fitted.
func (h *History) Add(pools []*capacity.Pool, from providers.UsageHistory) {
	if h.series == nil {
		h.Period, h.series = Period{from.Start, from.End, from.Interval}, map[*capacity.Pool][len(capacity.Resources)]Series{}
	}
	for _, pool := range pools {
		samples := from.Samples[pool.ID]
		h.series[pool] = [...]Series{
			capacity.CPU:    h.fit(samples, func(s providers.UsageSample) int64 { return s.CPUMHz }),
			capacity.Memory: h.fit(samples, func(s providers.UsageSample) int64 { return s.MemoryMB }),
		}
	}
}

// Of gives a pool's use, with that of the pools below it. Do not change it.
func (h *History) Of(pool *capacity.Pool, r capacity.Resource) Series {
	if series, ok := h.series[pool]; ok {
		return series[r]
	}
	return slices.Repeat(Series{math.NaN()}, h.Steps())
}

// fit weighs each sample by how much of a step it covers, since the server may answer with samples of another length.
// A step that is less than half covered is a gap.
func (p Period) fit(samples []providers.UsageSample, value func(providers.UsageSample) int64) Series {
	series, covered := make(Series, p.Steps()), make([]float64, p.Steps())
	for _, sample := range samples {
		if value(sample) == providers.NotMeasured {
			continue
		}
		end := sample.End.Sub(p.Start).Seconds() / p.Step.Seconds()
		start := end - sample.Length.Seconds()/p.Step.Seconds()
		for step := max(int(start), 0); step < len(series) && float64(step) < end; step++ {
			overlap := min(end, float64(step+1)) - max(start, float64(step))
			series[step] += overlap * float64(value(sample))
			covered[step] += overlap
		}
	}
	for step := range series {
		if series[step] /= covered[step]; covered[step] < 0.5 {
			series[step] = math.NaN()
		}
	}
	return series
}

// measured gives the values that are not gaps.
func (s Series) measured() Series { return slices.DeleteFunc(slices.Clone(s), IsGap) }

func (s Series) sum() (total float64) {
	for _, value := range s {
		total += value
	}
	return total
}

// Statistics sums up the use of one resource, in MHz or MB. Mean, P95 and Peak mean nothing while Coverage is 0.
type Statistics struct {
	// P95 is the level that 95% of the steps stay at or below. It and Peak are of the steps' means, so true peaks are higher.
	Mean, P95, Peak float64
	// UnitHours is GHz-hours or GB-hours, of the measured time only.
	UnitHours float64
	// Coverage is the part of the period that was measured, from 0 to 1.
	Coverage float64
}

// Summarize gives the statistics of the sum of some series. Where one has a gap and another has not,
// the first counts with its own mean, except in UnitHours: a gap is never zero, and never charged.
func (p Period) Summarize(r capacity.Resource, parts ...Series) Statistics {
	var stats Statistics
	total, known := make(Series, p.Steps()), make([]bool, p.Steps())
	for _, part := range parts {
		measured := part.measured()
		if len(measured) == 0 {
			continue
		}
		mean := measured.sum() / float64(len(measured))
		stats.Mean += mean
		stats.UnitHours += measured.sum() / r.PerUnit() * p.Step.Hours()
		stats.Coverage += float64(len(measured)) / float64(len(part))
		for step, value := range part {
			if IsGap(value) {
				total[step] += mean
			} else {
				total[step], known[step] = total[step]+value, true
			}
		}
	}
	var levels Series
	for step, value := range total {
		if known[step] {
			levels = append(levels, value)
		}
	}
	if len(levels) > 0 {
		slices.Sort(levels)
		stats.P95, stats.Peak = levels[int(math.Ceil(0.95*float64(len(levels))))-1], levels[len(levels)-1]
		stats.Coverage /= float64(len(parts))
	}
	return stats
}
