package vsphere

import (
	"context"
	"slices"

	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

var _ providers.VMs = (*session)(nil)

func vmReference(id providers.ID) reference { return reference{Type: vmType, Value: string(id)} }

func (s *session) ReadVMs(ctx context.Context, ids []providers.ID) (map[providers.ID]providers.VM, error) {
	if len(ids) != 1 {
		return s.readVMs(ctx, ids)
	}
	// A shared read must outlive any one of those who wait for it.
	return s.vmReads.read(ctx, ids[0], func(ids []providers.ID) (map[providers.ID]providers.VM, error) { return s.readVMs(s.life, ids) })
}

func (s *session) readVMs(ctx context.Context, ids []providers.ID) (map[providers.ID]providers.VM, error) {
	upward := &types.TraversalSpec{
		SelectionSpec: types.SelectionSpec{Name: "up"}, Type: "ManagedEntity", Path: "parent", Skip: new(false),
		SelectSet: []types.BaseSelectionSpec{&types.SelectionSpec{Name: "up"}},
	}
	vms := map[providers.ID]providers.VM{}
	for batch := range slices.Chunk(ids, batchSize) {
		starts := make([]types.ObjectSpec, len(batch))
		for i, id := range batch {
			starts[i] = types.ObjectSpec{Obj: vmReference(id), SelectSet: []types.BaseSelectionSpec{upward}}
		}
		var table *vmTable
		objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
			table = newVMTable(l)
			spec := vmQuery(l, readVMProperties, starts)
			spec.ReportMissingObjectsInResults = new(true)
			return spec
		})
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			table.apply(entering(object))
		}
		for id := range table.vms {
			vms[id] = *table.vm(id)
		}
	}
	return vms, nil
}

// entering gives the answer to a read in the form in which a watch would report it.
func entering(object types.ObjectContent) types.ObjectUpdate {
	update := types.ObjectUpdate{Kind: types.ObjectUpdateKindEnter, Obj: object.Obj, MissingSet: object.MissingSet}
	for _, property := range object.PropSet {
		update.ChangeSet = append(update.ChangeSet, types.PropertyChange{Name: property.Name, Val: property.Val})
	}
	return update
}

func (s *session) ReadVMTags(ctx context.Context, id providers.ID) (tagIDs []string, err error) {
	err = s.tagging.call(ctx, "ListAttachedTags", reads, func(ctx context.Context, m *tags.Manager) (err error) {
		tagIDs, err = m.ListAttachedTags(ctx, vmReference(id))
		return err
	})
	return tagIDs, err
}

func (s *session) ReadMembers(ctx context.Context, pools []providers.ID) (map[providers.ID]providers.Members, error) {
	var read []types.ObjectContent
	drsOn := map[reference]bool{}
	err := s.retrieveEach(ctx, pools, func(refs ...reference) types.PropertyFilterSpec {
		spec := query(poolType, []string{"vm", "owner"}, refs...)
		spec.PropSet = append(spec.PropSet, types.PropertySpec{Type: clusterType, PathSet: []string{drsProperty}})
		for i := range spec.ObjectSet {
			spec.ObjectSet[i].SelectSet = []types.BaseSelectionSpec{follow(poolType, "owner")}
		}
		return spec
	}, func(object types.ObjectContent) {
		if !isPool(object.Obj) {
			drsOn[object.Obj] = valueOf[bool](object, drsProperty)
		} else if len(object.MissingSet) == 0 {
			read = append(read, object)
		}
	})
	if err != nil {
		return nil, err
	}
	members := map[providers.ID]providers.Members{}
	for _, pool := range read {
		cluster := valueOf[reference](pool, "owner")
		members[idOf(pool.Obj)] = providers.Members{
			VMs: idsOf(valueOf[types.ArrayOfManagedObjectReference](pool, "vm").ManagedObjectReference),
			DRS: cluster.Type == computeType || drsOn[cluster],
		}
	}
	return members, nil
}

func (s *session) RefreshPools(ctx context.Context, pools ...providers.ID) error {
	for attempt := 0; len(pools) > 0 && attempt < readAttempts; attempt++ {
		var err error
		if pools, err = s.refreshOnce(ctx, pools); err != nil {
			return err
		}
	}
	return nil
}

// refreshOnce gives the pools whose read was crossed by an edit.
func (s *session) refreshOnce(ctx context.Context, pools []providers.ID) (crossed []providers.ID, err error) {
	started, end := s.inventory.begin()
	defer end()
	objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		refs := make([]reference, len(pools))
		for i, id := range pools {
			refs[i] = s.referenceTo(id)
		}
		return query(poolType, slices.DeleteFunc(poolProperties(l), func(property string) bool { return property == "vm" }), refs...)
	})
	if err != nil {
		return nil, err
	}
	for _, id := range pools {
		object, err := objectIn(objects, id)
		if s.forgetIfGone(err, id); err != nil {
			return nil, err
		}
		if !s.inventory.readBesideVMs(id, started, stateOf(*object)) {
			crossed = append(crossed, id)
		}
	}
	return crossed, nil
}

func (s *session) MoveVM(ctx context.Context, vm providers.VM, to providers.ID) error {
	if vm.Special != "" || vm.Unreadable {
		return notManageable(vm.ID, "special or unreadable VM")
	}
	if _, err := s.writable(ctx, to); err != nil {
		return err
	}
	return s.write(ctx, "MoveIntoResourcePool", to, func(ctx context.Context, l *login) error {
		_, err := methods.MoveIntoResourcePool(ctx, l.soap,
			&types.MoveIntoResourcePool{This: poolReference(to), List: []reference{vmReference(vm.ID)}})
		if err == nil && vm.Pool != to {
			s.inventory.wrote(vm.Pool, func(pool *state) {
				if at, listed := slices.BinarySearch(pool.vms, vm.ID); listed {
					pool.vms = slices.Concat(pool.vms[:at], pool.vms[at+1:])
				}
			})
		}
		return err
	}, func(pool *state) {
		if at, listed := slices.BinarySearch(pool.vms, vm.ID); !listed {
			pool.vms = slices.Insert(slices.Clone(pool.vms), at, vm.ID)
		}
	})
}
