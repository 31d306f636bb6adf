package poolset

import (
	"context"
	"maps"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

// Outlook is a set's Pools as the end of a rollout would leave them.
type Outlook struct {
	// Wanted keep the UID and status of a stored Pool. A new one has neither.
	// A member whose cluster cannot be seen is left out, as nothing happens to it.
	Wanted []*api.Pool
	// Leaving would be deleted. They have the template's terminationPolicy.
	Leaving []*api.Pool
	// Shortfall says why there are fewer members than the set asks for.
	Shortfall *problem.Problem
}

// Preview is Find and Choose for a set that need not be stored. It fills in the request's Claim.
func Preview(ctx context.Context, r Request) (Outlook, error) {
	var err error
	if r.Claim, err = Find(ctx, r.Reader, r.Set); err != nil {
		return Outlook{}, err
	}
	maps.DeleteFunc(r.Members, func(_ string, pool *api.Pool) bool { return !Selects(r.Set, pool) })
	c, err := Choose(ctx, r)
	if err != nil {
		return Outlook{}, err
	}
	o := Outlook{Shortfall: c.Shortfall}
	for _, m := range c.Chosen {
		pool := r.Members[m.Name]
		if c.Adoptable[m.Name] {
			pool = r.Orphans[slices.IndexFunc(r.Orphans, func(orphan *api.Pool) bool { return orphan.Name == m.Name })]
		} else if pool == nil {
			pool = New(r.Set, m)
		}
		pool.Spec = Spec(r.Set, m)
		Inherit(r.Set, pool)
		o.Wanted = append(o.Wanted, pool)
	}
	for _, m := range c.Record {
		if m.Leaving {
			Inherit(r.Set, r.Members[m.Name])
			o.Leaving = append(o.Leaving, r.Members[m.Name])
		}
	}
	return o, nil
}
