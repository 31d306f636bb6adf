package sim

import (
	"fmt"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	defaultDatastore     = "LocalDS_0"
	defaultDatastoreSize = 4 << 40
	vmsPerRoot           = 2
)

// buildInventory lays out the names of vcsim's default model, unless there is a dump to load.
func (v *VCenter) buildInventory(recorded *dump) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if recorded != nil {
		return v.loadInventory(recorded)
	}
	var computes []*mo.ComputeResource
	if v.options.ESXi {
		v.datacenter = v.objects.Any("Datacenter").(*simulator.Datacenter)
		compute := v.compute(v.objects.Any("ComputeResource").Reference())
		v.identifyHost(v.host(compute.Host[0]), v.options.InstanceUUID)
		v.adoptRoot(compute, v.options.CPUMHz, v.options.MemoryMB)
		computes = append(computes, compute)
	} else {
		v.datacenter = simulator.NewDatacenter(v.vcsimContext(nil), &v.folder(v.content.RootFolder).Folder)
		v.datacenter.Name = "DC0"
		if !v.options.NoStandaloneHost {
			computes = append(computes, v.addStandaloneHost("DC0_H0"))
		}
		for i := range v.options.Clusters {
			name := strings.TrimPrefix(fmt.Sprintf("%s/DC0_C%d", v.options.HostFolder, i), "/")
			computes = append(computes, v.addCluster(name, v.options.CPUMHz, v.options.MemoryMB))
		}
	}
	if _, err := v.addDatastore(defaultDatastore, defaultDatastoreSize, defaultDatastoreSize, computes); err != nil {
		return err
	}
	for _, compute := range computes {
		prefix := compute.Name
		if compute.Self.Type == "ClusterComputeResource" {
			prefix += "_RP0"
		}
		for i := range vmsPerRoot {
			if _, fault := v.addVM(v.pools[*compute.ResourcePool], fmt.Sprintf("%s_VM%d", prefix, i)); fault != nil {
				return asError(fault)
			}
		}
	}
	return nil
}

// Find looks up an inventory path, such as /DC0/host/DC0_C0/Resources/web. Names are escaped as vCenter does.
func (v *VCenter) Find(path string) (Ref, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	ref, ok := v.content.RootFolder, true
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if ref, ok = v.child(ref, name); !ok {
			break
		}
	}
	return ref, ok
}

// MustFind is Find for a path that a test relies on.
func (v *VCenter) MustFind(path string) Ref {
	ref, ok := v.Find(path)
	if !ok {
		panic("sim: there is nothing at " + path)
	}
	return ref
}

func (v *VCenter) child(parent Ref, name string) (Ref, bool) {
	if p := v.pools[parent]; p != nil && p.named[name] != nil {
		return p.named[name].Self, true
	}
	if e := v.objects.FindByName(name, v.children(parent)); e != nil {
		return e.Reference(), true
	}
	return Ref{}, false
}

func (v *VCenter) path(ref Ref) string {
	e := v.entity(ref)
	if e.Parent == nil {
		return ""
	}
	return v.path(*e.Parent) + "/" + e.Name
}

// Rename renames a pool, cluster, folder or any other entity.
func (v *VCenter) Rename(ref Ref, name string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if p := v.pools[ref]; p != nil {
		return asError(v.updatePool(p, name, nil))
	}
	e := v.entity(ref)
	if e == nil {
		return asError(&types.ManagedObjectNotFound{Obj: ref})
	}
	e.Name = escapeName(name)
	v.changed(ref, "name")
	return nil
}

// AddHostFolder makes /DC0/host/<path>, and the folders above it.
func (v *VCenter) AddHostFolder(path string) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.hostFolder(path).Self
}

func (v *VCenter) hostFolder(path string) *simulator.Folder {
	return v.folderBelow(v.datacenter.HostFolder, path)
}

// folderBelow finds or makes the folders of a path.
func (v *VCenter) folderBelow(top Ref, path string) *simulator.Folder {
	folder := v.folder(top)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		ref, ok := v.child(folder.Self, name)
		if !ok {
			ref = v.addToFolder(folder, name, &simulator.Folder{Folder: mo.Folder{ChildType: folder.ChildType}})
		}
		folder = v.folder(ref)
	}
	return folder
}

func (v *VCenter) addToFolder(folder *simulator.Folder, name string, e mo.Entity) Ref {
	e.Entity().Name = name
	v.objects.PutEntity(folder, v.objects.NewEntity(e))
	folder.ChildEntity = append(folder.ChildEntity, e.Reference())
	v.changed(folder.Self, "childEntity")
	return e.Reference()
}

func (v *VCenter) folder(ref Ref) *simulator.Folder { return v.objects.Get(ref).(*simulator.Folder) }
