package providers

// ID names an inventory object, such as "resgroup-42". It survives a rename
// and a move, and means something on one vCenter only.
type ID string

// Kind says what an ID turned out to name. Only a KindPool may be written to.
type Kind string

// The kinds of object that can stand where a pool is expected.
const (
	KindPool Kind = "resource pool"
	KindRoot Kind = "root resource pool"
	KindVApp Kind = "vApp"
	// KindNamespace is any pool of a Supervisor: a vSphere Namespace's, those below it, and "Namespaces" above it.
	KindNamespace Kind = "vSphere Namespace pool"
	// KindOther is anything else, such as a VM. Only Read returns it, with no field set but ID and Kind.
	KindOther Kind = "object that is not a resource pool"
)

// ShareLevel is a pool's weight among its siblings.
type ShareLevel string

// The share levels.
const (
	SharesLow    ShareLevel = "low"
	SharesNormal ShareLevel = "normal"
	SharesHigh   ShareLevel = "high"
	SharesCustom ShareLevel = "custom"
)

// Unlimited is the Limit of a pool that has none.
const Unlimited int64 = -1

// Allocation is one resource's settings, in MHz for CPU and MB for memory.
type Allocation struct {
	Reservation int64
	Limit       int64
	Expandable  bool
	Level       ShareLevel
	// Shares counts only at SharesCustom. At other levels a read gives whatever vCenter reports.
	Shares int32
}

// Scaling says whether shares grow with the number of VMs below a pool.
type Scaling string

// The scaling modes. A read never gives ScalingUnset; a write of it sends nothing.
const (
	ScalingUnset    Scaling = ""
	ScalingDisabled Scaling = "disabled"
	ScalingEnabled  Scaling = "scaleCpuAndMemoryShares"
)

// Settings is everything that a create or an update sends, but the name.
type Settings struct {
	CPU, Memory Allocation
	Scaling     Scaling
}

// Pool is a resource pool as vCenter holds it. Its slices and map are shared: never change them.
type Pool struct {
	ID   ID
	Kind Kind
	// Name is as people see it, with no escapes.
	Name string
	// Parent is empty for a root pool.
	Parent ID
	// Cluster is the cluster or standalone host that the pool draws on.
	Cluster  ID
	Settings Settings
	// Version, if vCenter gives one, lets Configure refuse to overwrite a newer edit.
	Version string
	// VMs and Children (pools and vApps) are the direct ones.
	VMs, Children []ID
	// Owner is the value of OwnerAttribute, and Paused says that PausedAttribute has one.
	Owner  string
	Paused bool
	// Attributes holds the other custom attributes whose value is not empty.
	Attributes map[AttributeKey]string
	// Unreadable, if set, says which properties vCenter cannot give now, and why. Their fields are as
	// last seen, or zero if they never were, so nothing may be concluded from them.
	Unreadable string
}

// Empty says that destroying the pool would displace nothing.
func (p Pool) Empty() bool { return len(p.VMs) == 0 && len(p.Children) == 0 }

// Cluster is a cluster or a standalone host.
type Cluster struct {
	ID ID
	// Name and Datacenter have no escapes. Path has, as in "/DC0/host/DC0_C0".
	Name, Datacenter, Path string
	Root                   ID
	Standalone             bool
	// DRS says that pools can be created; it is true of every standalone host.
	DRS bool
	// Unreadable is as for a Pool, and covers the folders above too. A name that was never seen is given as the id.
	Unreadable string
}

// The custom attributes that Poolwright defines for itself.
const (
	OwnerAttribute  = "poolwright.owner"
	PausedAttribute = "poolwright.paused"
)

// AttributeKey identifies a custom attribute on one vCenter. Zero is a valid key.
type AttributeKey int32

// Attribute is the definition of a custom attribute that pools can carry.
type Attribute struct {
	Key  AttributeKey
	Name string
}

// Tag is a vSphere tag.
type Tag struct {
	ID, Name, Category string
	// Single says that an object can carry only one tag of this category.
	Single bool
}

// String gives the tag as a manifest names it.
func (t Tag) String() string {
	if t.Name == "" {
		return t.ID // The account may not read its name.
	}
	return t.Category + "/" + t.Name
}

// Role is a named set of privileges.
type Role struct {
	ID   int32
	Name string
}

// Permission gives a user or a group a role on one object. Principals match as SamePrincipal says.
type Permission struct {
	Principal string
	Group     bool
	Role      Role
	Propagate bool
}

// Room is one resource's reservable capacity in a pool, in MHz or MB.
type Room struct {
	// Reserved is what the pool's VMs and children have reserved.
	Reserved int64
	// Unreserved is what a new child could reserve, borrowing from ancestors included.
	Unreserved int64
}

// Usage is what a pool consumes at the time of reading.
type Usage struct {
	CPU, Memory                          Room
	CPUUsedMHz                           int64
	MemoryUsedMB, BalloonedMB, SwappedMB int64
	// Overcommitted says that vCenter shows the pool or its root yellow or red: more is reserved than there is,
	// as after the loss of a host. vCenter may then accept a reservation that it cannot honour.
	Overcommitted bool
}

// Load is how busy a cluster's working hosts are, and what storage they reach. Whatever is in maintenance is left out.
type Load struct {
	CPUCapacityMHz, CPUUsedMHz     int64
	MemoryCapacityMB, MemoryUsedMB int64
	Datastores                     []Datastore
}

// Datastore is an accessible datastore. Type is vCenter's word for it, such as "VMFS" or "vsan".
type Datastore struct {
	ID                       ID
	Name, Type               string
	CapacityBytes, FreeBytes int64
}
