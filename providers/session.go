// Package providers is the boundary between Poolwright and vSphere: a few
// interfaces over plain values, and typed errors. It knows neither Kubernetes
// nor govmomi. Package providertest holds the contract in executable form.
package providers

import "context"

// Opener logs in, loads the inventory and starts to watch it. The context
// bounds only the opening; the Session lives until it is closed.
type Opener func(context.Context, Credentials, Options) (Session, error)

// Session is one login to one vCenter or ESXi host, renewed when it expires.
// It is safe for concurrent use. Every call has a deadline, and fails with an *Error.
type Session interface {
	Pools
	Tags
	Permissions
	Meter

	// Server says who answered.
	Server() Server
	// Inventory is the watched view, and does no I/O.
	Inventory() Inventory
	// Health is nil while the inventory is current, or a first attempt to mend
	// the watch is under way. After a failed attempt it is that failure.
	Health() error
	// Close stops the watch and the polls, and logs out.
	Close(context.Context) error
}

// Server describes the far end of a Session.
type Server struct {
	// UUID is vCenter's instance UUID, or the hardware UUID of an ESXi host.
	UUID string
	// ESXi says that this is a host, which has neither tags nor custom attributes.
	ESXi bool
	// Product is a name and version for people.
	Product string
	// Thumbprint is the SHA-256 of the certificate, as upper-case pairs joined by colons.
	Thumbprint string
}

// Inventory answers from memory. It shows each of the Session's own writes as
// soon as that call returns, and never again the state from before it.
type Inventory interface {
	Pool(ID) (Pool, bool)
	// Child finds a pool or vApp by its parent and its exact name or, failing that, one of its CutNames.
	Child(parent ID, name string) (Pool, bool)
	// Marked lists the pools with that Owner, ordered by ID.
	Marked(owner string) []Pool
	// Resolve finds the pool at a path, which CleanPath accepts. The path of a
	// cluster or standalone host gives its root pool.
	Resolve(path string) (Pool, bool)
	// Path is the inverse of Resolve, and empty for an unknown pool.
	Path(ID) string
	Cluster(ID) (Cluster, bool)
	// Clusters lists clusters and standalone hosts, ordered by path.
	Clusters() []Cluster
	// Attribute finds a definition that applies to pools by its name or, failing
	// that, by its key in decimal. It finds Poolwright's own too.
	Attribute(nameOrKey string) (Attribute, bool)
}

// Pools reads and writes resource pools. A write to anything but a KindPool
// fails with NotManageable and sends nothing; a parent may also be a KindRoot.
type Pools interface {
	// Read asks vCenter, in one request, and brings the Inventory up to date.
	// NotFound means gone: a pool that the account cannot see is PermissionDenied.
	Read(context.Context, ID) (Pool, error)
	// Find is Inventory.Child, asked of vCenter, in one request for each page of siblings.
	// With no such child it gives false and no error; NotFound means that the parent is gone.
	Find(ctx context.Context, parent ID, name string) (Pool, bool, error)
	// Names reads the names of VMs, vApps and pools, leaving out any that is gone.
	Names(context.Context, []ID) (map[ID]string, error)

	// Create is never repeated behind the caller's back, unless vCenter refused it for an expired login.
	Create(ctx context.Context, parent ID, name string, s Settings) (ID, error)
	// Configure sets name and settings in one call. With a version it fails with Conflict after a newer edit.
	Configure(ctx context.Context, id ID, name string, s Settings, version string) error
	Move(ctx context.Context, id, parent ID) error
	// Destroy returns once the pool is gone, and succeeds if it already was. It checks for no contents.
	Destroy(context.Context, ID) error
	// Mark sets Owner, first defining Poolwright's attributes if need be. An empty owner clears it.
	Mark(ctx context.Context, id ID, owner string) error
	// SetAttribute sets a custom attribute. An empty value clears it.
	SetAttribute(ctx context.Context, id ID, key AttributeKey, value string) error
}

// Tags reads and writes tags. Nothing is asked of vCenter, not even a login,
// before the first call. From then on one batched poll keeps the answers current.
type Tags interface {
	// Tag finds a tag by id or as "category/name". It fails with NotFound, or with
	// PermissionDenied if the tag may be among those that vCenter lists but will not describe.
	Tag(ctx context.Context, ref string) (Tag, error)
	// AttachedTags gives the tags on a pool, cluster or datastore, as of the last poll and our own writes.
	// If one cannot be read it fails with PermissionDenied, and still gives them all, that one with only its ID.
	// Once three polls in a row have failed it fails too, until one succeeds.
	AttachedTags(context.Context, ID) ([]Tag, error)
	AttachTag(ctx context.Context, id ID, tagID string) error
	DetachTag(ctx context.Context, id ID, tagID string) error
}

// Permissions reads and writes who may use a pool. Like Tags, it costs nothing
// before the first call, and one batched poll after it.
type Permissions interface {
	// Role finds a role by name or else by its label, if only one has that. It fails with NotFound.
	Role(ctx context.Context, name string) (Role, error)
	// RolePrivileges gives the privileges of a role, all of which an account must hold to hand it out.
	RolePrivileges(ctx context.Context, name string) ([]string, error)
	// GrantedPermissions gives the entries set on the pool itself, as of the last poll and our own writes.
	// Once three polls in a row have failed it fails too, until one succeeds.
	GrantedPermissions(context.Context, ID) ([]Permission, error)
	// SetPermission adds or replaces one principal's entry, and leaves the others.
	SetPermission(context.Context, ID, Permission) error
	// RemovePermission succeeds if there was no such entry.
	RemovePermission(ctx context.Context, id ID, principal string, group bool) error
	// MissingPrivileges gives those of the privileges that the account lacks on a
	// pool or cluster, or with an empty ID on the root folder.
	MissingPrivileges(ctx context.Context, id ID, privileges []string) ([]string, error)
}

// Meter reads the figures that vCenter never announces. Each call asks afresh,
// in batches, and leaves out objects that are gone.
type Meter interface {
	Usage(ctx context.Context, pools []ID) (map[ID]Usage, error)
	Load(ctx context.Context, clusters []ID) (map[ID]Load, error)
}
