package observe

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// namedContents is how many of a pool's VMs and children a message names.
const namedContents = 5

// candidates finds the pools that an id, an intent or our mark leads to.
func (ob *observation) candidates(ctx context.Context) (plan.Seen, error) {
	var seen plan.Seen
	status := &ob.pool.Status
	if status.Binding != nil {
		seen.Recorded = ob.see(ob.inventory.Pool(providers.ID(status.ID)))
	} else {
		seen.Recorded = ob.see(ob.inventory.Pool(ob.Pass.Created))
	}
	if status.Intent != nil {
		place := plan.IntentPlace(status.Intent)
		seen.Intended = ob.see(ob.inventory.Child(place.ID, place.Name))
	}
	for _, pool := range ob.inventory.Marked(owner.Of(ob.Instance, ob.pool)) {
		seen.Marked = append(seen.Marked, ob.see(pool, true))
	}

	id := plan.NamedID(&ob.pool.Spec)
	seen.Named = ob.see(ob.inventory.Pool(id))
	// An id that the inventory lacks may name a VM, or a pool that we may not see. A tenant is not told which.
	unknownID := id != "" && seen.Named == nil
	wouldTakeOver := status.Binding == nil && ob.pool.DeletionTimestamp == nil
	if unknownID && wouldTakeOver && !ob.scope.Confined() {
		pool, err := ob.session.Read(ctx, id)
		if err != nil && providers.FaultOf(err) != providers.NotFound {
			return seen, fmt.Errorf("read %s: %w", id, err)
		}
		seen.Named = ob.see(pool, err == nil)
	}
	return seen, nil
}

func (ob *observation) namesakes(in *plan.Input) {
	name := ob.pool.Spec.Resource.PoolName()
	if in.Parent.Problem == nil {
		in.Seen.Namesake = ob.see(ob.inventory.Child(in.Parent.ID, name))
	}
	if own := in.Seen.Recorded; own != nil && own.Name != name {
		_, in.Seen.NameTakenHere = ob.inventory.Child(own.Parent, name)
		if in.Parent.Problem == nil && in.Parent.ID != own.Parent {
			_, in.Seen.OldNameTakenThere = ob.inventory.Child(in.Parent.ID, own.Name)
		}
	}
	spec := &ob.pool.Spec
	findsByName := spec.TakeoverPolicy == api.TakeoverPolicyByName || spec.ManagementPolicy == api.ManagementPolicyObserve
	if findsByName && spec.Resource.ID == "" && in.Seen.Recorded == nil && in.Seen.Namesake == nil {
		in.Seen.OtherCase = ob.childInAnyCase(in.Parent.ID, name)
	}
}

func (ob *observation) childInAnyCase(parentID providers.ID, name string) *plan.Found {
	parent, _ := ob.inventory.Pool(parentID)
	for _, id := range parent.Children {
		if child, ok := ob.inventory.Pool(id); ok && strings.EqualFold(child.Name, name) {
			return ob.see(child, true)
		}
	}
	return nil
}

// see describes a pool for the planner. It takes the results of an Inventory lookup, and gives nil if that found nothing.
func (ob *observation) see(pool providers.Pool, exists bool) *plan.Found {
	if !exists {
		return nil
	}
	if ob.found[pool.ID] == nil {
		// A fresh read may show contents that the watch has yet to report.
		if read := ob.Pass.Read; read.ID == pool.ID && pool.Empty() {
			pool.VMs, pool.Children = read.VMs, read.Children
		}
		found := &plan.Found{
			Pool: pool, Path: ob.inventory.Path(pool.ID), ParentPath: ob.inventory.Path(pool.Parent), Hidden: !ob.scope.AllowsPool(pool.ID),
		}
		found.Lineage, found.PausedAt = lineage(ob.inventory, pool.ID)
		ob.found[pool.ID] = found
	}
	return ob.found[pool.ID]
}

// details adds to each pool what is needed only now and then.
func (ob *observation) details(ctx context.Context, in *plan.Input) error {
	for _, pool := range ob.found {
		if pool.Kind != providers.KindPool {
			continue
		}
		if err := ob.findRival(ctx, pool); err != nil {
			return err
		}
		if in.Seen.Recorded != nil && pool != in.Seen.Recorded {
			continue
		}
		if in.Forbidden == nil && ob.needsExtras(in.Seen) {
			ob.readExtras(ctx, pool)
		}
		toBeDestroyed := ob.pool.DeletionTimestamp != nil && !plan.OrphansOnDelete(ob.pool)
		toBeReplaced := in.Parent.Problem == nil && in.Parent.Cluster.ID != pool.Cluster
		if (toBeDestroyed || toBeReplaced) && !pool.Empty() {
			ob.nameContents(ctx, pool)
		}
	}
	return nil
}

// findRival looks for another Pool that is bound to an unmarked pool by its id. Between two that are, the older wins.
func (ob *observation) findRival(ctx context.Context, pool *plan.Found) error {
	if pool.Owner != "" || ob.BoundTo == nil || pool.ID == ob.Pass.Created {
		return nil
	}
	others, err := ob.BoundTo(ctx, pool.ID)
	if err != nil {
		return fmt.Errorf("list the Pools of %s: %w", pool.ID, err)
	}
	bound := ob.pool.Status.Binding != nil && ob.pool.Status.ID == string(pool.ID)
	for i := range others {
		other := &others[i]
		boundByID := other.Status.Binding != nil && !other.Status.Binding.Marked && other.Status.VCenterUUID == ob.session.Server().UUID
		if other.UID == ob.pool.UID || !boundByID {
			continue
		}
		older := cmp.Or(other.CreationTimestamp.Compare(ob.pool.CreationTimestamp.Time), cmp.Compare(other.UID, ob.pool.UID)) < 0
		if !bound || older {
			pool.Rival = owner.Of(ob.Instance, other)
		}
	}
	return nil
}

func (ob *observation) readExtras(ctx context.Context, pool *plan.Found) {
	spec, managed := &ob.pool.Spec, &ob.pool.Status.Managed
	pool.AttributeNames = map[providers.AttributeKey]string{}
	for _, key := range managed.Attributes {
		if a, ok := ob.inventory.Attribute(strconv.Itoa(int(key))); ok && a.Key == providers.AttributeKey(key) {
			pool.AttributeNames[a.Key] = a.Name
		}
	}
	if len(spec.Resource.Tags)+len(managed.Tags) > 0 {
		tags, err := ob.session.AttachedTags(ctx, pool.ID)
		// A tag that the account may not read comes with its id, which is enough to tell whether it is one of ours.
		onlyNamesMissing := providers.FaultOf(err) == providers.PermissionDenied && len(tags) > 0
		pool.Tags = tags
		if err != nil && !onlyNamesMissing {
			pool.Unread = unread("the pool's tags", err)
		}
	}
	if len(spec.Permissions)+len(managed.Principals) > 0 {
		entries, err := ob.entriesOn(ctx, pool.ID, managed.Principals)
		pool.Permissions, pool.Spellings = entries.Permissions, entries.Spellings
		if err != nil {
			pool.Unread = unread("the pool's permissions", err)
		}
	}
}

func unread(what string, err error) *problem.Problem {
	return cmp.Or(problem.From(fmt.Errorf("cannot read %s: %w", what, err)),
		problem.New(api.ReasonUnreachable, "Cannot read %s: %v.", what, err))
}

// nameContents is for a message only, so names that cannot be read are left out.
func (ob *observation) nameContents(ctx context.Context, pool *plan.Found) {
	vms := pool.VMs[:min(len(pool.VMs), namedContents)]
	if len(vms) > 0 {
		names, _ := ob.session.Names(ctx, vms)
		for _, id := range vms {
			pool.Contents = append(pool.Contents, fmt.Sprintf("the VM %q", cmp.Or(names[id], string(id))))
		}
	}
	for _, id := range pool.Children[:min(len(pool.Children), namedContents)] {
		if child, ok := ob.inventory.Pool(id); ok {
			pool.Contents = append(pool.Contents, fmt.Sprintf("the %s %q", child.Kind, child.Name))
		}
	}
}
