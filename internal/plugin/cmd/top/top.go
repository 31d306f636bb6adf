// Package top shows what each Pool uses, against what it reserves and may use.
package top

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// Row is one Pool. A nil limit is none, and a nil measurement is unknown.
type Row struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	// Parent is the listed Pool whose figures include this one's, if any.
	Parent string `json:"includedIn,omitempty"`

	CPUUsedMHz       *int64 `json:"cpuUsedMHz"`
	CPUReservedMHz   int64  `json:"cpuReservedMHz"`
	CPULimitMHz      *int64 `json:"cpuLimitMHz"`
	MemoryUsedMB     *int64 `json:"memoryUsedMB"`
	MemoryReservedMB int64  `json:"memoryReservedMB"`
	MemoryLimitMB    *int64 `json:"memoryLimitMB"`
	BalloonedMB      *int64 `json:"balloonedMB"`
	SwappedMB        *int64 `json:"swappedMB"`
	// VMs are those directly in the pool. TotalVMs, like the use, includes those below it.
	VMs      int64  `json:"vms"`
	TotalVMs *int64 `json:"totalVMs"`

	// ThrottledPercent is the part of what its VMs ask for that they are denied, in the resource where that is larger.
	ThrottledPercent *float64 `json:"throttledPercent"`
	// OverReservedPercent is the part of its cluster that the pool reserves and does not use, likewise.
	OverReservedPercent *float64 `json:"overReservedPercent"`

	vcenter string
	// childPools is set only for a row from status.
	childPools int
}

// Rows measures the Pools of each vCenter, and takes the others from their status.
// It leaves out Pools that have no pool.
func Rows(ctx context.Context, vcenters []lookup.VCenter, offline []lookup.Offline, warnf func(string, ...any)) ([]Row, error) {
	rows := []Row{}
	skip := func(object *api.Pool) {
		warnf("Pool %s/%s is left out: it has no pool in vCenter", object.Namespace, object.Name)
	}
	for _, vcenter := range vcenters {
		var ids []providers.ID
		for _, object := range vcenter.Pools {
			if pool, ok := vcenter.PoolOf(object); ok {
				ids = append(ids, pool.ID)
			} else {
				skip(object)
			}
		}
		reader, ok := providers.As[providers.Capacities](vcenter.Session)
		if !ok {
			return nil, errors.New("the provider cannot read demand")
		}
		usage, err := reader.PoolStatistics(ctx, slices.Compact(slices.Sorted(slices.Values(ids))))
		if err != nil {
			return nil, fmt.Errorf("read what the pools on %s use: %w", vcenter.Address, err)
		}
		for _, object := range vcenter.Pools {
			if pool, ok := vcenter.PoolOf(object); ok {
				row := newRow(object, vcenter.Inventory().Path(pool.ID), pool.Settings, len(pool.VMs))
				row.TotalVMs = new(vmsBelow(vcenter.Inventory(), pool))
				if now, ok := usage[pool.ID]; ok {
					row.measure(now, rootOf(vcenter.Inventory(), pool))
				}
				rows = append(rows, row)
			}
		}
	}
	for _, group := range offline {
		for _, object := range group.Pools {
			if s := object.Status; s.Observed != nil {
				row := newRow(object, s.Path, plan.SettingsOf(s.Observed), int(ptr.Deref(s.VMs, 0)))
				row.childPools = int(ptr.Deref(s.ChildPools, 0))
				rows = append(rows, row)
			} else {
				skip(object)
			}
		}
	}
	nest(rows)
	countFromStatus(rows)
	return rows, nil
}

func newRow(object *api.Pool, path string, s providers.Settings, vms int) Row {
	r := lookup.Resource("", s)
	return Row{
		Namespace: object.Namespace, Name: object.Name, Path: path, VMs: int64(vms), vcenter: object.Status.VCenterUUID,
		CPUReservedMHz: s.CPU.Reservation, CPULimitMHz: r.CpuLimit, MemoryReservedMB: s.Memory.Reservation, MemoryLimitMB: r.MemoryLimit,
	}
}
