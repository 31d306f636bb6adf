package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// drsOffAndOn loses every pool of the cluster, and checks that web's VMs come back to the new one.
func (d demo) drsOffAndOn(ctx context.Context) error {
	vcenter := d.VCenter
	var vms []sim.Ref
	for _, name := range []string{"web-1", "web-2", "web-3"} {
		vm, err := vcenter.AddVM(vcenter.MustFind(webPath), name)
		if err != nil {
			return err
		}
		vms = append(vms, vm)
	}
	fmt.Println("Someone starts three VMs in web.")
	waitForWeb := "wait pool web --timeout=" + patience.String() + " --for="
	err := d.kubectl(ctx, `patch pool web --type=merge -p {"spec":{"vms":{"restore":"Automatic"}}}`, waitForWeb+"jsonpath={.status.vms}=3")
	if err != nil {
		return err
	}

	cluster := vcenter.MustFind(strings.TrimSuffix(webPath, "/Resources/web"))
	vcenter.SetDRS(cluster, false)
	fmt.Println("Someone switches DRS off. vCenter removes the cluster's pools, and the VMs fall to its root.")
	if err := d.kubectl(ctx, waitForWeb+"condition=VMsDisplaced", "get pool web"); err != nil {
		return err
	}

	vcenter.SetDRS(cluster, true)
	fmt.Println("DRS is switched on again.")
	for _, vm := range vms {
		err := await(ctx, vm.Value+" to be back", func(context.Context) (bool, error) {
			web, exists := vcenter.Find(webPath)
			return exists && vcenter.PoolOf(vm) == web, nil
		})
		if err != nil {
			return err
		}
	}
	fmt.Println("vCenter has the pool web again, with its three VMs.")
	if err := d.kubectl(ctx, "wait pools --all --for=condition=Ready --timeout="+patience.String()); err != nil {
		return err
	}
	if err := d.showEvent(ctx, "VMsRestored"); err != nil {
		return err
	}

	fmt.Println("The VMs are deleted, as a pool that holds any is never destroyed.")
	for _, vm := range vms {
		if err := vcenter.Destroy(vm); err != nil {
			return err
		}
	}
	return nil
}
