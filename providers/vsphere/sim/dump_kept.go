package sim

import (
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// keptType is a managed object type that is loaded from a dump: vcsim's struct for it, and the property paths that are kept.
type keptType struct {
	object reflect.Type
	paths  []string
}

func kept[T any](paths ...[]string) keptType {
	return keptType{reflect.TypeFor[T](), slices.Concat(paths...)}
}

// below lists paths that start with the same steps.
func below(prefix, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, prefix+"."+name)
	}
	return paths
}

var (
	entityPaths  = strings.Fields("name parent customValue value permission overallStatus")
	folderPaths  = strings.Fields("childEntity childType")
	computePaths = strings.Fields("resourcePool host datastore summary")
	poolPaths    = slices.Concat(strings.Fields("owner config resourcePool vm namespace runtime"),
		below("summary", "quickStats configuredMemoryMB"))
)

const (
	haFields          = "enabled admissionControlEnabled admissionControlPolicy failoverLevel"
	hostRuntimeFields = "connectionState powerState inMaintenanceMode standbyMode"
	vmRuntimeFields   = "host connectionState powerState faultToleranceState maxCpuUsage maxMemoryUsage memoryOverhead"
)

// keptTypes names all that is served from a dump. The rest never reaches a client, since a dump also holds session
// keys, addresses, certificates, and VMs' notes, extraConfig and vAppConfig, which can carry passwords.
var keptTypes = map[string]keptType{
	"ServiceInstance":      kept[mo.ServiceInstance](below("content", "about rootFolder")),
	"AuthorizationManager": kept[mo.AuthorizationManager](strings.Fields("roleList privilegeList")),
	"CustomFieldsManager":  kept[mo.CustomFieldsManager](strings.Fields("field")),
	"PerformanceManager":   kept[mo.PerformanceManager](strings.Fields("perfCounter historicalInterval")),

	"Folder":     kept[simulator.Folder](entityPaths, folderPaths, strings.Fields("namespace")),
	"StoragePod": kept[simulator.StoragePod](entityPaths, folderPaths),
	"Datacenter": kept[simulator.Datacenter](entityPaths, strings.Fields("vmFolder hostFolder datastoreFolder networkFolder datastore")),
	"Datastore": kept[simulator.Datastore](entityPaths, strings.Fields("vm"),
		below("summary", "datastore name capacity freeSpace uncommitted accessible multipleHostAccess type maintenanceMode")),

	"ComputeResource": kept[mo.ComputeResource](entityPaths, computePaths),
	"ClusterComputeResource": kept[simulator.ClusterComputeResource](entityPaths, computePaths,
		strings.Fields("configuration.drsConfig configurationEx.drsConfig"),
		below("configuration.dasConfig", haFields), below("configurationEx.dasConfig", haFields)),
	"HostSystem": kept[simulator.HostSystem](entityPaths, strings.Fields("vm datastore"),
		below("runtime", hostRuntimeFields), below("summary.runtime", hostRuntimeFields),
		below("hardware", "systemInfo.uuid cpuInfo memorySize"),
		below("summary", "host config.name quickStats overallStatus"),
		below("summary.hardware", "uuid memorySize cpuMhz numCpuPkgs numCpuCores numCpuThreads")),

	"ResourcePool": kept[simulator.ResourcePool](entityPaths, poolPaths),
	"VirtualApp":   kept[simulator.VirtualApp](entityPaths, poolPaths, strings.Fields("parentFolder parentVApp")),
	"VirtualMachine": kept[simulator.VirtualMachine](entityPaths, strings.Fields("resourcePool parentVApp resourceConfig datastore"),
		below("runtime", vmRuntimeFields), below("summary.runtime", vmRuntimeFields),
		below("config", "name uuid instanceUuid guestId template managedBy ftInfo cpuAllocation memoryAllocation "+
			"memoryReservationLockedToMax hardware.numCPU hardware.numCoresPerSocket hardware.memoryMB"),
		below("summary", "vm quickStats storage overallStatus"),
		below("summary.config", "name uuid instanceUuid guestId template managedBy ftInfo numCpu memorySizeMB "+
			"cpuReservation memoryReservation")),
}

// keptTops lists the top-level properties of which some part is kept.
func keptTops(kind string) (tops []string) {
	for _, path := range keptTypes[kind].paths {
		if !slices.Contains(tops, topOf(path)) {
			tops = append(tops, topOf(path))
		}
	}
	return tops
}

// keep makes vcsim's object from the kept properties of a file.
func keep(content types.ObjectContent) (_ *recordedObject, err error) {
	defer recoverAs(&err)
	tops, kind := keptTops(content.Obj.Type), keptTypes[content.Obj.Type]
	properties := slices.DeleteFunc(content.PropSet, func(p types.DynamicProperty) bool { return !slices.Contains(tops, p.Name) })
	whole, err := mo.ObjectContentToType(types.ObjectContent{Obj: content.Obj, PropSet: properties})
	if err != nil {
		return nil, err
	}
	object := reflect.New(kind.object).Interface().(mo.Reference)
	for _, path := range append([]string{"self"}, kind.paths...) {
		copyPath(managedObject(object), reflect.ValueOf(whole), strings.Split(path, "."))
	}
	unreadable := slices.DeleteFunc(content.MissingSet, func(p types.MissingProperty) bool { return !slices.Contains(tops, p.Path) })
	return &recordedObject{object: object, unreadable: unreadable}, nil
}

// copyPath copies one nested field, and makes the structs that lead to it where the source has them.
func copyPath(to, from reflect.Value, path []string) {
	if len(path) == 0 {
		to.Set(from)
		return
	}
	if from = concrete(from); !from.IsValid() {
		return
	}
	if !concrete(to).IsValid() {
		to.Set(reflect.New(from.Type()))
	}
	copyPath(fieldOf(concrete(to), path[0]), fieldOf(from, path[0]), path[1:])
}
