package vsphere

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

const bytesPerMB = 1 << 20

func (s *session) Usage(ctx context.Context, pools []providers.ID) (map[providers.ID]providers.Usage, error) {
	// Only a root shows that its whole tree is overcommitted, so the roots are read along with the pools.
	rootOf := map[providers.ID]providers.ID{}
	for _, id := range pools {
		pool, _ := s.inventory.Pool(id)
		cluster, _ := s.inventory.Cluster(pool.Cluster)
		rootOf[id] = cmp.Or(cluster.Root, id)
	}
	ids := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(pools), maps.Values(rootOf)))))
	read := make(map[providers.ID]providers.Usage, len(ids))
	err := s.retrieveEach(ctx, ids, func(refs ...reference) types.PropertyFilterSpec {
		return query(poolType, []string{"runtime", "summary.quickStats"}, refs...)
	}, func(pool types.ObjectContent) {
		// Zeros in place of what is missing would pass for a pool that is idle and has no room.
		if len(pool.MissingSet) == 0 {
			read[idOf(pool.Obj)] = usageOf(pool)
		}
	})
	usage := make(map[providers.ID]providers.Usage, len(pools))
	for _, id := range pools {
		if u, ok := read[id]; ok {
			u.Overcommitted = u.Overcommitted || read[rootOf[id]].Overcommitted
			usage[id] = u
		}
	}
	return usage, err
}

func usageOf(pool types.ObjectContent) providers.Usage {
	runtime := valueOf[types.ResourcePoolRuntimeInfo](pool, "runtime")
	stats := valueOf[types.ResourcePoolQuickStats](pool, "summary.quickStats")
	return providers.Usage{
		CPU:          roomOf(runtime.Cpu, 1),
		Memory:       roomOf(runtime.Memory, bytesPerMB),
		CPUUsedMHz:   stats.OverallCpuUsage,
		MemoryUsedMB: stats.HostMemoryUsage,
		BalloonedMB:  stats.BalloonedMemory,
		SwappedMB:    stats.SwappedMemory,
		// The pool's own overallStatus would also turn yellow for any alarm.
		Overcommitted: runtime.OverallStatus == types.ManagedEntityStatusYellow || runtime.OverallStatus == types.ManagedEntityStatusRed,
	}
}

// roomOf takes the lesser figure, because in an overcommitted tree the one for pools ignores what the hosts can supply.
func roomOf(usage types.ResourcePoolResourceUsage, unit int64) providers.Room {
	return providers.Room{Reserved: usage.ReservationUsed / unit, Unreserved: min(usage.UnreservedForPool, usage.UnreservedForVm) / unit}
}

func (s *session) Load(ctx context.Context, clusters []providers.ID) (map[providers.ID]providers.Load, error) {
	objects := map[providers.ID]types.ObjectContent{}
	if err := s.retrieveEach(ctx, clusters, loadQuery, func(o types.ObjectContent) { objects[idOf(o.Obj)] = o }); err != nil {
		return nil, err
	}
	loads := make(map[providers.ID]providers.Load, len(clusters))
	for _, id := range clusters {
		if cluster, ok := objects[id]; ok && len(cluster.MissingSet) == 0 {
			loads[id] = loadOf(cluster, objects)
		}
	}
	return loads, nil
}

func loadQuery(clusters ...reference) types.PropertyFilterSpec {
	spec := query(computeType, []string{"name", "host", "datastore"}, clusters...)
	spec.PropSet = append(spec.PropSet,
		types.PropertySpec{Type: "HostSystem", PathSet: []string{
			"runtime.connectionState", "runtime.inMaintenanceMode", "summary.hardware", "summary.quickStats",
		}},
		types.PropertySpec{Type: "Datastore", PathSet: []string{"summary"}})
	for i := range spec.ObjectSet {
		spec.ObjectSet[i].SelectSet = []types.BaseSelectionSpec{follow(computeType, "host"), follow(computeType, "datastore")}
	}
	return spec
}

func loadOf(cluster types.ObjectContent, objects map[providers.ID]types.ObjectContent) providers.Load {
	var load providers.Load
	for _, ref := range valueOf[types.ArrayOfManagedObjectReference](cluster, "host").ManagedObjectReference {
		host := objects[idOf(ref)]
		connected := valueOf[types.HostSystemConnectionState](host, "runtime.connectionState") == types.HostSystemConnectionStateConnected
		// A host whose figures are missing would pass for an idle one.
		if !connected || valueOf[bool](host, "runtime.inMaintenanceMode") || len(host.MissingSet) > 0 {
			continue
		}
		hardware := valueOf[types.HostHardwareSummary](host, "summary.hardware")
		stats := valueOf[types.HostListSummaryQuickStats](host, "summary.quickStats")
		load.CPUCapacityMHz += int64(hardware.CpuMhz) * int64(hardware.NumCpuCores)
		load.MemoryCapacityMB += hardware.MemorySize / bytesPerMB
		load.CPUUsedMHz += int64(stats.OverallCpuUsage)
		load.MemoryUsedMB += int64(stats.OverallMemoryUsage)
	}
	for _, ref := range valueOf[types.ArrayOfManagedObjectReference](cluster, "datastore").ManagedObjectReference {
		summary := valueOf[types.DatastoreSummary](objects[idOf(ref)], "summary")
		inService := summary.MaintenanceMode == "" || summary.MaintenanceMode == string(types.DatastoreSummaryMaintenanceModeStateNormal)
		if summary.Accessible && inService {
			load.Datastores = append(load.Datastores, providers.Datastore{
				ID: idOf(ref), Name: providers.UnescapeName(summary.Name), Type: summary.Type,
				CapacityBytes: summary.Capacity, FreeBytes: summary.FreeSpace,
			})
		}
	}
	slices.SortFunc(load.Datastores, func(a, b providers.Datastore) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return load
}
