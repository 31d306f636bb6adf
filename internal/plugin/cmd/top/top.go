// Package top shows what each Pool uses, against what it reserves and may use.
package top

import (
	"cmp"
	"context"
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
	VMs              int64  `json:"vms"`

	vcenter string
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
		usage, err := vcenter.Usage(ctx, slices.Compact(slices.Sorted(slices.Values(ids))))
		if err != nil {
			return nil, fmt.Errorf("read what the pools on %s use: %w", vcenter.Address, err)
		}
		for _, object := range vcenter.Pools {
			if pool, ok := vcenter.PoolOf(object); ok {
				row := newRow(object, vcenter.Inventory().Path(pool.ID), pool.Settings, len(pool.VMs))
				if u, ok := usage[pool.ID]; ok {
					row.CPUUsedMHz, row.MemoryUsedMB, row.BalloonedMB, row.SwappedMB = &u.CPUUsedMHz, &u.MemoryUsedMB, &u.BalloonedMB, &u.SwappedMB
				}
				rows = append(rows, row)
			}
		}
	}
	for _, group := range offline {
		for _, object := range group.Pools {
			if s := object.Status; s.Observed != nil {
				rows = append(rows, newRow(object, s.Path, plan.SettingsOf(s.Observed), int(ptr.Deref(s.VMs, 0))))
			} else {
				skip(object)
			}
		}
	}
	nest(rows)
	return rows, nil
}

func newRow(object *api.Pool, path string, s providers.Settings, vms int) Row {
	r := lookup.Resource("", s)
	return Row{
		Namespace: object.Namespace, Name: object.Name, Path: path, VMs: int64(vms), vcenter: object.Status.VCenterUUID,
		CPUReservedMHz: s.CPU.Reservation, CPULimitMHz: r.CpuLimit, MemoryReservedMB: s.Memory.Reservation, MemoryLimitMB: r.MemoryLimit,
	}
}

// nest sets Parent, so that a sum over the rows need not count a VM twice.
func nest(rows []Row) {
	byPath := map[string]string{}
	for _, row := range rows {
		byPath[row.vcenter+row.Path] = row.Namespace + "/" + row.Name
	}
	for i := range rows {
		row := &rows[i]
		for end := len(row.Path) - 1; end > 0 && row.Parent == ""; end-- {
			if row.Path[end] == '/' {
				row.Parent = byPath[row.vcenter+row.Path[:end]]
			}
		}
	}
}

// SortKeys are the orders that Sort knows.
var SortKeys = []string{"name", "cpu", "memory"}

// Sort orders rows by name, or the busiest first.
func Sort(rows []Row, key string) {
	used := func(r Row) int64 {
		return ptr.Deref(map[string]*int64{"cpu": r.CPUUsedMHz, "memory": r.MemoryUsedMB}[key], -1)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(used(b), used(a)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
