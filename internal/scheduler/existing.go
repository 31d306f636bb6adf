package scheduler

import (
	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Existing finds the parent of a pool that is the Pool's by its binding, its id or its mark.
// Such a Pool stays where it is, whatever its policy says. With none, it gives "".
func (s *Survey) Existing(r *Request) (providers.ID, error) {
	obj := r.Pool
	var ids []providers.ID
	if obj.Status.Binding != nil && obj.Status.VCenterUUID == s.uuid {
		ids = append(ids, providers.ID(obj.Status.ID))
	}
	if obj.Spec.Resource.ID == "" {
		for _, marked := range s.inventory.Marked(owner.Of(r.Instance, obj)) {
			ids = append(ids, marked.ID)
		}
	}
	for _, id := range append(ids, plan.NamedID(&obj.Spec)) {
		if pool, ok := s.inventory.Pool(id); ok && pool.Parent != "" && r.allows(pool.Parent) {
			return pool.Parent, nil
		} else if ok && string(id) != obj.Spec.Resource.ID && pool.Parent != "" {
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

// namesake finds the candidate that has a pool of this name which the Pool is meant to meet: to
// take over, to observe, or because the same Pool of another instance made it. Going
// elsewhere would make a second pool, and leave the first behind.
func (s *Survey) namesake(r *Request, outlines []outline) providers.ID {
	obj := r.Pool
	meant := obj.Spec.TakeoverPolicy == api.TakeoverPolicyByName || obj.Spec.ManagementPolicy == api.ManagementPolicyObserve
	var found providers.ID
	for _, o := range outlines {
		pool, ok := s.inventory.Child(o.ID, obj.Spec.Resource.PoolName())
		mark, _ := owner.Parse(pool.Owner)
		switch {
		case !ok || o.Hidden:
		case mark.Names(obj):
			return o.ID
		case meant && found == "" && o.Excluded.Reason == "" &&
			(pool.Owner == "" || obj.Spec.ManagementPolicy == api.ManagementPolicyObserve):
			found = o.ID
		}
	}
	return found
}
