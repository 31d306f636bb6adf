package main

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// vcenter is a client of the demo's own, so what it shows does not come from the operator.
type vcenter struct{ *govmomi.Client }

func logIn(ctx context.Context, simulator *sim.VCenter) (*vcenter, error) {
	// An account of its own lets the operator tell who made an edit.
	const user, password = `CORP\ann`, "demo"
	simulator.AddAccount(user, password)
	address := simulator.URL()
	address.User = url.UserPassword(user, password)
	c, err := govmomi.NewClient(ctx, address, true)
	return &vcenter{c}, err
}

// pools gives every pool but the root pools, by path.
func (v *vcenter) pools(ctx context.Context) (map[string]mo.ResourcePool, error) {
	kinds := []string{"ResourcePool"}
	container, err := view.NewManager(v.Client.Client).CreateContainerView(ctx, v.ServiceContent.RootFolder, kinds, true)
	if err != nil {
		return nil, err
	}
	var all []mo.ResourcePool
	if err := container.Retrieve(ctx, kinds, []string{"parent", "config"}, &all); err != nil {
		return nil, err
	}
	pools := map[string]mo.ResourcePool{}
	for _, pool := range all {
		if pool.Parent.Type != "ResourcePool" {
			continue
		}
		path, err := find.InventoryPath(ctx, v.Client.Client, pool.Self)
		if err != nil {
			return nil, err
		}
		pools[path] = pool
	}
	return pools, container.Destroy(ctx)
}

// show prints the pools, and fails unless there are that many.
func (v *vcenter) show(ctx context.Context, want int) error {
	pools, err := v.pools(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nvCenter holds %d pools, besides each cluster's root.\n", len(pools))
	if len(pools) != want {
		return fmt.Errorf("there should be %d", want)
	}
	if want == 0 {
		return nil
	}
	rows := []string{"PATH\tID\tRESERVED-MHZ\tLIMIT-MHZ\tRESERVED-MB\tLIMIT-MB"}
	for _, path := range slices.Sorted(maps.Keys(pools)) {
		pool := pools[path]
		rows = append(rows,
			strings.Join([]string{path, pool.Self.Value, columns(pool.Config.CpuAllocation), columns(pool.Config.MemoryAllocation)}, "\t"))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(rows, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func columns(a types.ResourceAllocationInfo) string {
	limit := "none"
	if *a.Limit >= 0 {
		limit = strconv.FormatInt(*a.Limit, 10)
	}
	return fmt.Sprintf("%d\t%s", *a.Reservation, limit)
}

func (v *vcenter) find(ctx context.Context, path string) (*object.ResourcePool, error) {
	return find.NewFinder(v.Client.Client).ResourcePool(ctx, path)
}

func (v *vcenter) setCPULimit(ctx context.Context, path string, mhz int64) error {
	pool, err := v.find(ctx, path)
	if err != nil {
		return err
	}
	return pool.UpdateConfig(ctx, "", &types.ResourceConfigSpec{CpuAllocation: types.ResourceAllocationInfo{Limit: &mhz}})
}

func (v *vcenter) awaitCPULimit(ctx context.Context, path string, mhz int64) error {
	pool, err := v.find(ctx, path)
	if err != nil {
		return err
	}
	return await(ctx, fmt.Sprintf("a limit of %d MHz", mhz), func(ctx context.Context) (bool, error) {
		var held mo.ResourcePool
		if err := pool.Properties(ctx, pool.Reference(), []string{"config"}, &held); err != nil {
			return false, err
		}
		return *held.Config.CpuAllocation.Limit == mhz, nil
	})
}

func await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, patience, true, done); err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}
