package framework

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/poolwright/poolwright/internal/compute"
)

// Decision is how each target fared for one Pool.
type Decision struct {
	// Verdicts are in the order of the targets' names, and leave out hidden ones.
	Verdicts []*Verdict
	context  *pluginContext
}

// Verdict is how one target fared. It is feasible if its Rejection is empty.
type Verdict struct {
	Target *Target
	Rejection
	Scores []Score
	Total  int64
}

// Feasible says that the target can take the Pool.
func (v *Verdict) Feasible() bool { return !v.isSet() }

// LacksOnlyRoom says that the target lacks nothing but CPU or memory.
func (v *Verdict) LacksOnlyRoom() bool { return v.Filter == fitFilter }

// Score is what one plugin or extender thinks of a target, from 0 to 100.
type Score struct {
	Plugin string `json:"plugin"`
	Score  int64  `json:"score"`
	Weight int64  `json:"weight"`
}

// Add counts a score toward the total.
func (v *Verdict) Add(s Score) {
	v.Scores = append(v.Scores, s)
	v.Total += s.Score * s.Weight
}

// pluginContext is what plugins know of one decision.
type pluginContext struct {
	profile *Profile
	pool    *Pool
	// targets has the hidden and excluded ones too, as their Pools still count.
	targets []*Target
	// service picks the Pools of the same service, and is nil for a Pool that is of none.
	service poolSelector
	padding map[*Target]compute.Amount
}

// peer says that a placed Pool is of the same namespace, matches, and is not being deleted.
func (c *pluginContext) peer(p *Pool, selector poolSelector) bool {
	return p.namespace == c.pool.namespace && !p.deleting && selector.matches(p)
}

func (c *pluginContext) countPeers(t *Target, selector poolSelector) int64 {
	var n int64
	for _, p := range t.Pools {
		if c.peer(p, selector) {
			n++
		}
	}
	return n
}

// Filter rules targets out. Room is checked last, so a target that fails for want of it passed all else.
func (p *Profile) Filter(pool *Pool, targets []*Target) *Decision {
	targets = slices.SortedFunc(slices.Values(targets), func(a, b *Target) int { return cmp.Compare(a.Name, b.Name) })
	d := &Decision{context: &pluginContext{profile: p, pool: pool, targets: targets, padding: map[*Target]compute.Amount{}}}
	if name, ok := pool.Object.Labels[p.serviceLabel]; ok {
		d.context.service = newPoolSelector(&metav1.LabelSelector{MatchLabels: map[string]string{p.serviceLabel: name}})
	}
	for _, t := range targets {
		if !t.Hidden {
			d.Verdicts = append(d.Verdicts, &Verdict{Target: t, Rejection: cmp.Or(t.Excluded, t.Unfit)})
		}
	}
	for _, f := range append(slices.Clip(p.filters), namedFilter{fitFilter, fit{}}) {
		test := f.filter.filter(d.context)
		for _, v := range d.Feasible() {
			if reason := test(v.Target); reason != "" {
				v.Rejection = Rejection{f.name, reason}
			}
		}
	}
	return d
}

// Score scores the targets that are still feasible.
func (d *Decision) Score() {
	feasible := d.Feasible()
	if len(feasible) == 0 {
		return
	}
	targets := Targets(feasible)
	for _, s := range d.context.profile.scorers {
		for i, score := range s.score(d.context, targets) {
			feasible[i].Add(Score{s.name, score, s.weight})
		}
	}
}

// Pool is the one that is being placed.
func (d *Decision) Pool() *Pool { return d.context.pool }

// ExtendedFree is how much of an extended resource a target has left.
func (d *Decision) ExtendedFree(t *Target, name string) int64 {
	return max(0, t.ExtendedCapacity(name)-ExtendedUsed(d.context.targets, t, name))
}

// Feasible lists the verdicts that passed, by name.
func (d *Decision) Feasible() []*Verdict {
	return slices.DeleteFunc(slices.Clone(d.Verdicts), func(v *Verdict) bool { return !v.Feasible() })
}

// Ranked lists the verdicts that passed, best first. Equal totals go by name.
func (d *Decision) Ranked() []*Verdict {
	ranked := d.Feasible()
	slices.SortStableFunc(ranked, func(a, b *Verdict) int { return cmp.Compare(b.Total, a.Total) })
	return ranked
}

// Targets gives each verdict's target.
func Targets(verdicts []*Verdict) []*Target {
	targets := make([]*Target, len(verdicts))
	for i, v := range verdicts {
		targets[i] = v.Target
	}
	return targets
}

const maxReasons = 8

// Summary counts the targets that failed, by reason. It has no figure that moves with each reading.
func (d *Decision) Summary() string {
	counts := map[string]int{}
	for _, v := range d.Verdicts {
		if !v.Feasible() {
			counts[v.Reason]++
		}
	}
	reasons := slices.SortedFunc(maps.Keys(counts),
		func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, reason := range reasons[:min(len(reasons), maxReasons)] {
		parts = append(parts, fmt.Sprintf("%d: %s", counts[reason], reason))
	}
	if len(reasons) > maxReasons {
		parts = append(parts, fmt.Sprintf("%d more reasons", len(reasons)-maxReasons))
	}
	summary := fmt.Sprintf("%d of %d targets fit", len(d.Feasible()), len(d.Verdicts))
	if len(parts) > 0 {
		summary += " (" + strings.Join(parts, "; ") + ")"
	}
	return summary
}

func scoreEach(targets []*Target, score func(*Target) int64) []int64 {
	scores := make([]int64, len(targets))
	for i, t := range targets {
		scores[i] = score(t)
	}
	return scores
}
