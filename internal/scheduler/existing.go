package scheduler

import (
	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// parentOfOwnPool finds the pool that is the Pool's by its binding, its mark or its id, and gives that pool's parent.
// Such a Pool stays where it is, whatever its policy says. With no such pool it gives "".
func (c *Cycle) parentOfOwnPool(r *Request) (providers.ID, error) {
	obj := r.Pool
	var ids []providers.ID
	if obj.Status.Binding != nil && obj.Status.VCenterUUID == c.uuid {
		ids = append(ids, providers.ID(obj.Status.ID))
	}
	if obj.Spec.Resource.ID == "" {
		for _, marked := range c.inventory.Marked(owner.Of(r.Instance, obj)) {
			ids = append(ids, marked.ID)
		}
	}
	for _, id := range append(ids, plan.NamedID(&obj.Spec)) {
		pool, exists := c.inventory.Pool(id)
		switch {
		case !exists || pool.Parent == "":
		case r.allows(pool.Parent):
			return pool.Parent, nil
		case string(id) != obj.Spec.Resource.ID:
			// An id from the manifest gets the answer below, so that a tenant cannot probe for pools outside its grant.
			return "", problem.New(api.ReasonNotGranted,
				"This Pool's pool is outside what its VSphereAccount grants to the namespace. Ask the account's owner to widen the grant.")
		}
	}
	if id := obj.Spec.Resource.ID; id != "" {
		return "", problem.New(api.ReasonNotFound,
			"There is no pool %s that this Pool could take over. "+
				"Correct spec.resource.id, or remove it to have a pool placed and created.", id)
	}
	return "", nil
}

// parentOfNamesake finds the candidate that has a pool of this name which the Pool is meant to take: to take it over,
// to observe it, or because the same Pool of another instance made it. Going elsewhere would make a second pool, and
// leave the first behind.
func (c *Cycle) parentOfNamesake(r *Request, outlines []outline) providers.ID {
	obj := r.Pool
	observes := obj.Spec.ManagementPolicy == api.ManagementPolicyObserve
	takesOver := obj.Spec.TakeoverPolicy == api.TakeoverPolicyByName
	var first providers.ID
	for _, o := range outlines {
		pool, exists := c.inventory.Child(o.ID, obj.Spec.Resource.PoolName())
		if !exists || o.Hidden {
			continue
		}
		mark, _ := owner.Parse(pool.Owner)
		if mark.Names(obj) {
			return o.ID
		}
		mayTake := observes || (takesOver && pool.Owner == "")
		if mayTake && o.Excluded.Reason == "" && first == "" {
			first = o.ID
		}
	}
	return first
}
