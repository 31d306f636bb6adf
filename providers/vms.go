package providers

import "context"

// VM is a virtual machine, as far as it bears on which pool it may be in.
type VM struct {
	ID ID
	// Unreadable says that the VM exists, but that the account may not read it. Only ID is then set.
	Unreadable bool
	// Name is as people see it, with no escapes.
	Name string
	// Folder is the inventory path of its folder, such as "/DC0/vm/shop". It is empty for a
	// vApp's member, and if the account cannot see one of the folders.
	Folder string
	// Pool is the pool or vApp that it is in. It is empty for a template, and if the account cannot see the pool.
	Pool    ID
	Running bool
	// MemoryMB is its configured memory.
	MemoryMB int64
	// Special is empty for an ordinary VM.
	Special Special
	// Paused says that a custom attribute named PausedAttribute has a value on it.
	Paused bool

	// The rest is set by VMs.ReadVMs, and not by a VMWatch.

	// InstanceUUID tells it from another VM that comes to have its ID.
	InstanceUUID string
	// While it runs, it takes both reservations and the overhead from its pool.
	CPUReservationMHz, MemoryReservationMB, OverheadMB int64
}

// Special is a kind of VM that something other than its pool has a say in. It completes "it is ...".
type Special string

// The special kinds.
const (
	SpecialTemplate      Special = "a template"
	SpecialVAppMember    Special = "a member of a vApp"
	SpecialFaultTolerant Special = "fault-tolerant"
	SpecialManaged       Special = "managed by an extension, as vCLS VMs are"
	// SpecialDisconnected covers orphaned, inaccessible and invalid VMs too.
	SpecialDisconnected Special = "disconnected"
)

// Members is what one read showed of a pool and its cluster.
type Members struct {
	// VMs are directly in the pool, and ordered by ID.
	VMs []ID
	DRS bool
}

// VMs reads and moves VMs. A Session may offer it. Each call asks vCenter afresh.
type VMs interface {
	// ReadVMs reads VMs with their folders, in batches. It leaves out those that are gone.
	ReadVMs(context.Context, []ID) (map[ID]VM, error)
	// ReadVMTags gives the ids of the tags on a VM.
	ReadVMTags(context.Context, ID) ([]string, error)
	// ReadMembers reads pools with their clusters, in batches. It leaves out those that are gone or hidden.
	ReadMembers(ctx context.Context, pools []ID) (map[ID]Members, error)
	// RefreshPools is Session.Read for several pools, but for their VMs and children, of which a root can have thousands.
	// It fails if one of them cannot be read. The Inventory shows the rest at once.
	RefreshPools(ctx context.Context, pools ...ID) error
	// MoveVM moves a VM, as it was read, into a KindPool of its cluster. The Inventory shows that at once.
	// For a VM that is special or unreadable it fails with NotManageable, and sends nothing.
	MoveVM(ctx context.Context, vm VM, to ID) error
	// WatchVMs starts to follow every VM, and does not wait for them to load. Until then vCenter is asked for none.
	// It calls onChange with a VM as it was and as it is, nil for one that came or went, and both nil if anything
	// may have changed. That is called with no lock held, and must not block.
	WatchVMs(onChange func(before, after *VM)) VMWatch
}

// VMWatch is a view of every VM that is kept current. It ends with its Session.
type VMWatch interface {
	// Started is closed once the first attempt to load has ended. After that, Health says how it went.
	Started() <-chan struct{}
	// Health is nil while the view is current.
	Health() error
	VM(ID) (VM, bool)
	// HasFolder says that there is a folder at a path, which CleanPath accepts.
	HasFolder(path string) bool
	// Shortlist gives, in no order, every VM that is in or below a folder and whose name begins with a prefix. Either
	// may be empty. It may give other VMs too.
	Shortlist(folder, namePrefix string) []ID
	// Tagged gives the VMs that carry a tag, ordered by ID. It asks vCenter once; one batched poll then keeps it current.
	Tagged(ctx context.Context, tagID string) ([]ID, error)
	// Stop ends the watch, and frees what it holds in vCenter.
	Stop(context.Context)
}
