package vmsync

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

func claimantOf(pool *api.Pool, id providers.ID, path string) vms.Claimant {
	manages := pool.Spec.ManagementPolicy != api.ManagementPolicyObserve
	return vms.Claimant{
		Namespace: pool.Namespace, Name: pool.Name, Pool: id, Path: path, Selectors: pool.Spec.VMSelectors(),
		Restores: pool.Spec.RestoresVMs(), Assigns: pool.Spec.AssignsVMs() && manages, Observes: !manages,
	}
}

// confine gives a claimant what its grants open. Only the grants that cover its pool lend it their folders.
func (s *Sync) confine(ctx context.Context, c *vms.Claimant, granted access.Access) error {
	scope, err := granted.Scope(ctx, s.Reader, s.Session)
	if err != nil {
		return err
	}
	c.Unconfined = !scope.Confined()
	for _, budget := range scope.Budgets() {
		if budget.ID != "" {
			c.Grant.Pools = append(c.Grant.Pools, budget.ID)
		}
	}
	pool, _ := s.tree.Pool(c.Pool)
	c.Grant.Folders = scope.AllowanceUnder(pool.Parent).VMFolders
	return nil
}

// mayRecord looks at other Pools only for a tenant that observes, or that has lost VMs.
func (s *Sync) mayRecord(ctx context.Context) (func(providers.ID) bool, error) {
	status := &s.Pool.Status
	if s.Pool.Spec.AccountRef == nil {
		return func(providers.ID) bool { return true }, nil
	}
	owns := status.Binding != nil && s.Pool.Spec.ManagementPolicy != api.ManagementPolicyObserve
	steady := status.VMRecord == nil || status.VMRecord.PoolID == string(s.target.Pool) && !vms.Tracked(&status.Record)
	if owns && steady {
		return func(id providers.ID) bool { return id == s.target.Pool }, nil
	}
	err := s.survey(ctx)
	return func(id providers.ID) bool { return s.world.MayRecord(s.me, id) }, err
}

// survey builds me and world, once. The Rivals are left to findRivals, as only selectors need them.
func (s *Sync) survey(ctx context.Context) error {
	if s.world != nil {
		return nil
	}
	pools, err := s.Host.Pools(ctx)
	if err != nil {
		return fmt.Errorf("list the Pools: %w", err)
	}
	s.me = claimantOf(s.Pool, s.target.Pool, s.tree.Path(s.target.Pool))
	s.me.Assigns = s.Pool.Spec.AssignsVMs()
	if err := s.confine(ctx, &s.me, s.Access); err != nil {
		return err
	}
	s.world = &vms.World{
		Tree: s.tree, Instance: s.Instance, Holders: map[providers.ID]vms.Holder{}, Losers: map[providers.ID][]vms.Claimant{},
	}
	s.noteHolder(s.Pool)
	for _, other := range pools {
		if s.isMe(other) {
			continue
		}
		s.noteHolder(other)
		if record := other.Status.VMRecord; s.holdsHere(record) && record.ClusterID == string(s.target.Cluster) {
			s.noteLoser(other, record)
		}
	}
	return nil
}

func (s *Sync) noteLoser(pool *api.Pool, record *api.VMRecord) {
	lost := vms.Lost(record, s.tree)
	if len(lost) == 0 {
		return
	}
	// After DRS was off, each Pool notes every VM of the cluster. So the VMs that only this Pool has lost share one list.
	alone := []vms.Claimant{claimantOf(pool, "", cmp.Or(s.tree.Path(providers.ID(record.PoolID)), record.Path))}
	for _, id := range lost {
		if others := s.world.Losers[id]; others != nil {
			s.world.Losers[id] = slices.Concat(others, alone)
		} else {
			s.world.Losers[id] = alone
		}
	}
}

func (s *Sync) isMe(pool *api.Pool) bool {
	return pool.Namespace == s.Pool.Namespace && pool.Name == s.Pool.Name
}

func (s *Sync) holdsHere(record *api.VMRecord) bool {
	return record != nil && record.VCenterUUID == s.Session.Server().UUID
}

// poolOf gives the pool of this vCenter that a Pool's status names.
func (s *Sync) poolOf(pool *api.Pool) (providers.Pool, bool) {
	if pool.Status.VCenterUUID != s.Session.Server().UUID {
		return providers.Pool{}, false
	}
	return s.tree.Pool(providers.ID(pool.Status.ID))
}

// noteHolder takes a Pool's word that it is bound to a pool only if the pool's mark does not say otherwise.
func (s *Sync) noteHolder(pool *api.Pool) {
	held, exists := s.poolOf(pool)
	// No VM is moved between clusters, or recorded in another.
	inOtherCluster := s.target.Cluster != "" && held.Cluster != s.target.Cluster
	if pool.Status.Binding == nil || !exists || inOtherCluster {
		return
	}
	binding, mark := pool.Status.Binding, owner.Of(s.Instance, pool)
	if unmarked := held.Owner == "" && !binding.Marked && binding.Owner == mark; unmarked || held.Owner == mark {
		s.world.Holders[held.ID] = vms.Holder{
			Namespace: pool.Namespace, Name: pool.Name, Paused: api.Paused(pool),
			Observes: pool.Spec.ManagementPolicy == api.ManagementPolicyObserve,
		}
	}
}

// findRivals lists the other Pools of this cluster that have selectors. One that has no pool at the moment counts too,
// or after DRS was off the first pool to return would take what both match.
func (s *Sync) findRivals(ctx context.Context) error {
	pools, err := s.Host.Pools(ctx)
	if err != nil {
		return fmt.Errorf("list the Pools: %w", err)
	}
	cluster, _ := s.tree.Cluster(s.target.Cluster)
	root := s.tree.Path(cluster.Root)
	for _, other := range pools {
		if len(other.Spec.VMSelectors()) == 0 || other.DeletionTimestamp != nil || s.isMe(other) {
			continue
		}
		live, exists := s.poolOf(other)
		if exists && live.Cluster != cluster.ID {
			continue
		}
		rival := claimantOf(other, live.ID, PathOf(s.Session, other, pools))
		if !vms.PathAbove(root, rival.Path) {
			continue
		}
		granted, err := access.Resolve(ctx, s.Reader, s.OperatorNamespace, other.Namespace, &other.Spec)
		if problem.From(err) != nil {
			continue // Without a grant it sees no VM.
		}
		if err != nil {
			return err
		}
		// Anyone can write a manifest. It counts only once it has shown that it reaches this vCenter, or shares our credentials.
		reachesHere := exists || other.Status.VCenterUUID == s.Session.Server().UUID || s.holdsHere(other.Status.VMRecord) ||
			granted.Secret == s.Access.Secret
		if !reachesHere {
			continue
		}
		if err := s.confine(ctx, &rival, granted); err != nil {
			return err
		}
		s.world.Rivals = append(s.world.Rivals, rival)
	}
	return nil
}

// VMsOutside says that VMs of this Pool, or of one below the path, wait to be put back. They may hold the room that the pool needs.
func (s *Sync) VMsOutside(ctx context.Context, path string) (bool, error) {
	return s.anyOutside(ctx, func(pool *api.Pool) bool { return s.isMe(pool) || vms.PathAbove(path, pool.Status.VMRecord.Path) })
}

func (s *Sync) anyOutside(ctx context.Context, counts func(*api.Pool) bool) (bool, error) {
	outside := func(pool *api.Pool) bool {
		record := pool.Status.VMRecord
		return s.holdsHere(record) && counts(pool) && len(vms.Lost(record, s.Session.Inventory())) > 0
	}
	if outside(s.Pool) {
		return true, nil
	}
	pools, err := s.Host.Pools(ctx)
	if err != nil {
		return false, fmt.Errorf("list the Pools: %w", err)
	}
	return slices.ContainsFunc(pools, func(other *api.Pool) bool { return !s.isMe(other) && outside(other) }), nil
}
