package sim

import (
	"fmt"
	"os"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// AddDatastore mounts a new datastore on every host of these clusters.
func (v *VCenter) AddDatastore(name string, capacityBytes, freeBytes int64, clusters ...Ref) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	var computes []*mo.ComputeResource
	for _, ref := range clusters {
		computes = append(computes, v.mustCompute(ref))
	}
	ref, err := v.addDatastore(name, capacityBytes, freeBytes, computes)
	if err != nil {
		panic(fmt.Sprintf("sim: add the datastore %s: %v", name, err))
	}
	return ref
}

// SetDatastoreMaintenance puts a datastore in maintenance mode, or takes it out. It stays accessible.
func (v *VCenter) SetDatastoreMaintenance(ref Ref, on bool) {
	mode := types.DatastoreSummaryMaintenanceModeStateNormal
	if on {
		mode = types.DatastoreSummaryMaintenanceModeStateInMaintenance
	}
	v.locked(func() {
		v.objects.Get(ref).(*simulator.Datastore).Summary.MaintenanceMode = string(mode)
		v.changed(ref, "summary")
	})
}

func (v *VCenter) addDatastore(name string, capacity, free int64, computes []*mo.ComputeResource) (Ref, error) {
	ds := &simulator.Datastore{}
	ds.Summary = types.DatastoreSummary{
		Datastore: &ds.Self, Name: name, Type: "OTHER", Capacity: capacity, FreeSpace: free,
		Accessible: true, MultipleHostAccess: types.NewBool(true), MaintenanceMode: "normal",
	}
	v.addToFolder(v.folder(v.datacenter.DatastoreFolder), name, ds)
	if err := v.giveDirectory(ds); err != nil {
		return Ref{}, err
	}
	v.datacenter.Datastore = with(v.datacenter.Datastore, ds.Self)
	for _, compute := range computes {
		v.mount(ds, compute)
	}
	v.catchUp()
	return ds.Self, nil
}

// giveDirectory gives a datastore a place for VMs' files, which vcsim keeps on disk and removes at the end.
func (v *VCenter) giveDirectory(ds *simulator.Datastore) error {
	var home string
	for _, setting := range v.objects.OptionManager().Setting {
		if option := setting.GetOptionValue(); option.Key == "vcsim.home" {
			home = option.Value.(string)
		}
	}
	dir, err := os.MkdirTemp(home, "datastore")
	if err != nil {
		return err
	}
	ds.Summary.Url = dir
	ds.Info = &types.LocalDatastoreInfo{
		DatastoreInfo: types.DatastoreInfo{Name: ds.Name, Url: dir, FreeSpace: ds.Summary.FreeSpace}, Path: dir,
	}
	ds.Browser = v.objects.Put(&simulator.HostDatastoreBrowser{
		HostDatastoreBrowser: mo.HostDatastoreBrowser{Datastore: []Ref{ds.Self}},
	}).Reference()
	return nil
}

func (v *VCenter) mount(ds *simulator.Datastore, compute *mo.ComputeResource) {
	for _, ref := range compute.Host {
		v.host(ref).Datastore = with(v.host(ref).Datastore, ds.Self)
		ds.Host = append(ds.Host, types.DatastoreHostMount{
			Key:       ref,
			MountInfo: types.HostMountInfo{AccessMode: "readWrite", Mounted: types.NewBool(true), Accessible: types.NewBool(true)},
		})
		v.changed(ref, "datastore")
	}
	compute.Datastore = with(compute.Datastore, ds.Self)
	v.changed(compute.Self, "datastore")
	v.changed(ds.Self, "host")
}

// with appends to a copy, since some of vcsim's lists are shared by all its instances.
func with(refs []Ref, ref Ref) []Ref { return append(refs[:len(refs):len(refs)], ref) }
