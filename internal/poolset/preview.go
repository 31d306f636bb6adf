package poolset

import (
	"context"
	"fmt"
	"maps"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Outlook is a set's Pools as the end of a rollout would leave them.
type Outlook struct {
	// Wanted keep the UID and status of a stored Pool. A new one has neither.
	// A member to which nothing happens for now, as when its cluster cannot be seen, is left out.
	Wanted []*api.Pool
	// Leaving would be deleted, as soon as they are empty and their terminationPolicy allows.
	Leaving []*api.Pool
	// Warnings say why there are fewer or other members than the set asks for.
	Warnings []string
}

// Preview is Find and Choose for a set that need not be stored. It fills in the request's Claim.
func Preview(ctx context.Context, r Request) (Outlook, error) {
	var err error
	if r.Claim, err = Find(ctx, r.Reader, r.Set); err != nil {
		return Outlook{}, err
	}
	maps.DeleteFunc(r.Members, func(_ string, pool *api.Pool) bool { return !Selects(r.Set, pool) })
	for _, pool := range r.Members {
		Inherit(r.Set, pool)
	}
	c, err := Choose(ctx, r)
	if err != nil {
		return Outlook{}, err
	}
	o := Outlook{Warnings: c.Notes()}
	if c.Shortfall != nil {
		o.Warnings = []string{c.Shortfall.Message}
	}
	for _, m := range c.Chosen {
		pool := r.Members[m.Name]
		if c.Adoptable[m.Name] {
			pool = r.Orphans[slices.IndexFunc(r.Orphans, func(orphan *api.Pool) bool { return orphan.Name == m.Name })]
			Adopt(r.Set, pool)
		} else if pool == nil {
			pool = New(r.Set, m)
		}
		Follow(r.Set, m, pool)
		pool.Spec = UpdatedSpec(r.Set, m, pool)
		o.Wanted = append(o.Wanted, pool)
	}
	for _, m := range c.Record {
		if !m.Leaving {
			continue
		}
		pool, why := r.Members[m.Name], c.Stays[m.Name]
		Follow(r.Set, m, pool)
		// For these two the plan of the Pool's deletion says more: what is in the pool, or what protects it.
		if why == nil || why.Reason == api.ReasonNotEmpty || why.Reason == api.ReasonFailedDeletePool {
			o.Leaving = append(o.Leaving, pool)
		} else {
			o.Warnings = append(o.Warnings, fmt.Sprintf("The Pool %s in %s is leaving, but not yet. %s", m.Name, m.Cluster, why.Message))
		}
	}
	return o, nil
}
