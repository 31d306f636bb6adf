package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// warnOfCapacity weighs each changed cluster before and after all the changes, as the audit would.
func (p *preview) warnOfCapacity(ctx context.Context) error {
	changed := map[*rehearsal.Session][]providers.Pool{}
	for _, s := range p.subjects {
		if s.did(plan.Create) || s.did(plan.Configure) || s.did(plan.Move) {
			if pool, ok := s.session.Inventory().Pool(providers.ID(s.pool.Status.ID)); ok {
				changed[s.session] = append(changed[s.session], pool)
			}
		}
	}
	var warnings []string
	for actual, rehearsed := range p.sessions {
		found, err := capacityWarnings(ctx, actual, rehearsed, estate.ClustersOf(changed[rehearsed]))
		if err != nil {
			return err
		}
		warnings = append(warnings, found...)
	}
	// Two accounts on one vCenter find the same.
	slices.Sort(warnings)
	p.report.Warnings = append(p.report.Warnings, slices.Compact(warnings)...)
	return nil
}

func capacityWarnings(ctx context.Context, actual, rehearsed providers.Session, clusters []providers.ID) (warnings []string, err error) {
	wanted := estate.Wanted{Hosts: clusters, VMs: estate.Contested(rehearsed.Inventory(), clusters)}
	facts, err := estate.ReadFacts(ctx, actual, rehearsed.Inventory(), wanted)
	if err != nil {
		return nil, err
	}
	before, after := estate.Pools(actual.Inventory(), facts, clusters), estate.Pools(rehearsed.Inventory(), facts, clusters)
	var roots []providers.ID
	for id, pool := range before {
		if pool.IsRoot() {
			roots = append(roots, id)
		}
	}
	// The rehearsal has booked each change against the roots, by vCenter's own rules for expanding.
	was, err := actual.Usage(ctx, roots)
	if err != nil {
		return nil, fmt.Errorf("read what the clusters have reserved: %w", err)
	}
	will, err := rehearsed.Usage(ctx, roots)
	if err != nil {
		return nil, fmt.Errorf("read what the clusters have reserved: %w", err)
	}
	for _, id := range roots {
		added := [...]int64{
			capacity.CPU:    will[id].CPU.Reserved - was[id].CPU.Reserved,
			capacity.Memory: will[id].Memory.Reserved - was[id].Memory.Reserved,
		}
		warnings = append(warnings, failoverWarnings(before[id].Cluster, added)...)
	}
	return append(warnings, inversionWarnings(before, after)...), nil
}

func failoverWarnings(cluster *capacity.Cluster, added [len(capacity.Resources)]int64) (warnings []string) {
	// With a single host there is no room to lose, whatever is reserved.
	if !audit.JudgesFailover(cluster, 1) || cluster.Capacity.UsableHostCount < 2 {
		return nil
	}
	for _, r := range capacity.Resources {
		if reserved, left := cluster.Reserved(r)+added[r], cluster.Left(r, 1); added[r] > 0 && reserved > left {
			warnings = append(warnings, fmt.Sprintf(
				"%s will have %s of %s reserved, %s more than now, but has only %s with one host down. "+
					"Not every reservation would survive that.",
				cluster.Path, r.Format(reserved), r, r.Format(added[r]), r.Format(left)))
		}
	}
	return warnings
}

// inversionWarnings tell of those that the changes bring about, and not of those that were there.
func inversionWarnings(before, after map[providers.ID]*capacity.Pool) (warnings []string) {
	type key struct {
		pool     providers.ID
		resource capacity.Resource
	}
	old := map[key]bool{}
	for _, pool := range before {
		for _, i := range pool.Inversions() {
			old[key{i.Higher.ID, i.Resource}] = true
		}
	}
	for _, pool := range after {
		for _, i := range pool.Inversions() {
			if !old[key{i.Higher.ID, i.Resource}] {
				warnings = append(warnings, fmt.Sprintf("After this, %s %s. %s", i.Higher.Path, i, i.Cure()))
			}
		}
	}
	return warnings
}
