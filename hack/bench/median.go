package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// repeat measures the cases, and adds one result for each phase of each: the median of its runs. The cases take turns,
// so that a machine that grows slower or faster bears on both sides of a ratio.
func (c Config) repeat(ctx context.Context, to *[]Result, measure func(Config, context.Context, Case) ([]Result, error),
	cases ...Case,
) error {
	var runs []Result
	defer func() { *to = append(*to, medians(runs)...) }()
	repeats := max(c.Repeats, 1)
	for run := range repeats {
		for _, of := range cases {
			c.say("==> %s, %s, run %d of %d", of.Tool, of.describe(), run+1, repeats)
			results, err := measure(c, ctx, of)
			if runs = append(runs, results...); err != nil {
				return fmt.Errorf("%s with %s: %w", of.Tool, of.describe(), err)
			}
		}
		c.repeating = true
	}
	return nil
}

// inRatio says that a target divides this phase's figure by another, or another by it. Only such phases are repeated.
// Select is left out for the minutes that it takes.
func (c Case) inRatio(phase Phase) bool {
	if c.Tool == Tofu || c.Tool == TofuDefault {
		return slices.Contains(changes, phase)
	}
	return slices.Contains([]Phase{Create, Update, Drift, Delete, Restore, Import, Plan, Takeover, Audit, WriteReport, Resume}, phase)
}

// medians merges the runs of each phase of each case, and keeps their order.
func medians(runs []Result) (merged []Result) {
	for runs = slices.Clone(runs); len(runs) > 0; {
		first := runs[0]
		alike := func(r Result) bool { return r.Case == first.Case && r.Phase == first.Phase }
		merged = append(merged, merge(slices.DeleteFunc(slices.Clone(runs), func(r Result) bool { return !alike(r) })))
		runs = slices.DeleteFunc(runs, alike)
	}
	return merged
}

// merge gives the run that took the median time, with the median of the CPU times. Of a figure that must never be
// passed, it gives the worst.
func merge(runs []Result) Result {
	medianBy := func(figure func(Result) float64) Result {
		return slices.SortedFunc(slices.Values(runs), func(a, b Result) int { return cmp.Compare(figure(a), figure(b)) })[len(runs)/2]
	}
	merged := medianBy(func(r Result) float64 { return r.Seconds })
	merged.CPUSeconds = medianBy(func(r Result) float64 { return r.CPUSeconds }).CPUSeconds
	for _, run := range runs {
		merged.SecondsOfEachRun = append(merged.SecondsOfEachRun, run.Seconds)
		merged.PeakRSSMiB, merged.P99Seconds = max(merged.PeakRSSMiB, run.PeakRSSMiB), max(merged.P99Seconds, run.P99Seconds)
		merged.MostWritesToOnePool = max(merged.MostWritesToOnePool, run.MostWritesToOnePool)
	}
	return merged
}
