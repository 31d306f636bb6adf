package vsphere

import (
	"context"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

const bytesPerMB = 1 << 20

func (s *session) Usage(ctx context.Context, pools []providers.ID) (map[providers.ID]providers.Usage, error) {
	usage := make(map[providers.ID]providers.Usage, len(pools))
	err := s.retrieveEach(ctx, pools, func(refs ...reference) types.PropertyFilterSpec {
		return query(poolType, []string{"runtime", "summary.quickStats"}, refs...)
	}, func(pool types.ObjectContent) {
		if len(pool.MissingSet) > 0 {
			return // Zeros would pass for a pool that is idle and has no room.
		}
		runtime := valueOf[types.ResourcePoolRuntimeInfo](pool, "runtime")
		stats := valueOf[types.ResourcePoolQuickStats](pool, "summary.quickStats")
		usage[idOf(pool.Obj)] = providers.Usage{
			CPU:          roomOf(runtime.Cpu, 1),
			Memory:       roomOf(runtime.Memory, bytesPerMB),
			CPUUsedMHz:   stats.OverallCpuUsage,
			MemoryUsedMB: stats.HostMemoryUsage,
			BalloonedMB:  stats.BalloonedMemory,
			SwappedMB:    stats.SwappedMemory,
		}
	})
	return usage, err
}

func roomOf(usage types.ResourcePoolResourceUsage, unit int64) providers.Room {
	return providers.Room{Reserved: usage.ReservationUsed / unit, Unreserved: usage.UnreservedForPool / unit}
}

func (s *session) Load(ctx context.Context, clusters []providers.ID) (map[providers.ID]providers.Load, error) {
	objects := map[providers.ID]types.ObjectContent{}
	if err := s.retrieveEach(ctx, clusters, loadQuery, func(o types.ObjectContent) { objects[idOf(o.Obj)] = o }); err != nil {
		return nil, err
	}
	loads := make(map[providers.ID]providers.Load, len(clusters))
	for _, id := range clusters {
		if cluster, ok := objects[id]; ok {
			loads[id] = loadOf(cluster, objects)
		}
	}
	return loads, nil
}

func loadQuery(clusters ...reference) types.PropertyFilterSpec {
	spec := query(computeType, []string{"name", "host", "datastore"}, clusters...)
	spec.PropSet = append(spec.PropSet,
		types.PropertySpec{Type: "HostSystem", PathSet: []string{"runtime.connectionState", "summary.hardware", "summary.quickStats"}},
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
		if valueOf[types.HostSystemConnectionState](host, "runtime.connectionState") != types.HostSystemConnectionStateConnected {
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
		if summary := valueOf[types.DatastoreSummary](objects[idOf(ref)], "summary"); summary.Accessible {
			load.Datastores = append(load.Datastores, providers.Datastore{
				ID: idOf(ref), Name: providers.UnescapeName(summary.Name), Type: summary.Type,
				CapacityBytes: summary.Capacity, FreeBytes: summary.FreeSpace,
			})
		}
	}
	slices.SortFunc(load.Datastores, func(a, b providers.Datastore) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return load
}
