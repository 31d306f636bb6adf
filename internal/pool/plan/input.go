package plan

import (
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Input is everything that a decision may depend on.
type Input struct {
	Pool     *api.Pool
	Instance string
	ReadOnly bool
	Now      time.Time
	// Settle is how long a create whose outcome is unknown may take to land.
	Settle time.Duration

	// Unavailable says why vCenter cannot be asked. The rest of this group is then empty.
	Unavailable *problem.Problem
	Server      providers.Server
	// Forbidden says that the manifest or its pool is outside the namespace's grant.
	Forbidden *problem.Problem
	Parent    Parent
	Seen      Seen
	Wanted    Wanted
	Folders   Folders
	// RoomBesideVMs is what the parent has unreserved. It is set only if displaced VMs are to return to a pool that does not exist.
	RoomBesideVMs *compute.Amount

	Pass Pass
}

// Pass is what the caller knows from carrying out earlier plans.
type Pass struct {
	// Fresh lists what ReadFresh has read since the last write.
	Fresh []Place
	// Read is the last pool that it read by id. vCenter lists even the children that the inventory lacks.
	Read providers.Pool
	// FolderReads has what RereadFolder found.
	FolderReads map[providers.ID]FolderRead
	// Created is the pool that Create made.
	Created providers.ID
	// Unmarkable is why Mark was refused.
	Unmarkable string
	// InFlightUntil is the last moment at which an unanswered create may have been on its way.
	InFlightUntil time.Time
	// CreateError is what vCenter answered to the create whose outcome is unknown.
	CreateError string
	// BackoffUntil is when corrections may go on, after too many in a row.
	BackoffUntil time.Time
	// LastVMs is how many VMs the pool held when the watch saw it go.
	LastVMs int32
}

// Place is a pool or, with a Name, that pool's child of that name.
type Place struct {
	ID   providers.ID
	Name string
}

// Parent is the pool that the manifest puts this one under.
type Parent struct {
	// Problem says why there is none. The rest is then empty, but for Awaited and Budget.
	Problem *problem.Problem
	// Awaited is an id that a status gives for the parent, and that the inventory does not bear out.
	Awaited providers.ID
	ID      providers.ID
	Path    string
	Cluster providers.Cluster
	// Budget is the grant's entry that gave the parent, if the manifest gives none.
	Budget *api.GrantRoot
	// Lineage is the parent and its ancestors.
	Lineage []providers.ID
	// PausedAt is the path of the nearest of those that carries the pause attribute.
	PausedAt string
	// Deleting says that the parent's own Pool is being deleted.
	Deleting bool
}

// Seen holds every pool that could be this Pool's. Each is nil if there is none.
type Seen struct {
	// Recorded is the bound pool or the one just created, and Named that of resource.id or state.id.
	Recorded, Named *Found
	// Intended has the intent's parent and name, and Namesake the manifest's.
	Intended, Namesake *Found
	// Marked carry this Pool's mark.
	Marked []*Found
	// NameTakenHere says that a sibling of Recorded has the manifest's name.
	NameTakenHere bool
	// OldNameTakenThere says that another child of the manifest's parent has the name that Recorded has now.
	OldNameTakenThere bool
	// MustMakeWay says that Recorded cannot get to its new place until it has left its old one to another Pool.
	MustMakeWay bool
	// OtherCase is a child of the parent whose name differs from the manifest's only in letter case. It is looked for only
	// when a Pool that is meant to find a pool by name has found none.
	OtherCase *Found
}

// Found is a pool and its surroundings.
type Found struct {
	providers.Pool
	Path, ParentPath string
	// Lineage is the pool and its ancestors.
	Lineage []providers.ID
	// PausedAt is the path of this pool or the nearest ancestor that carries the pause attribute.
	PausedAt string
	// Rival is the owner of an older claim on an unmarked pool, from another Pool's status.
	Rival string
	// Hidden says that the pool is outside the namespace's grant.
	Hidden bool
	// Contents names some of what the pool holds. It is read only when the pool may have to go.
	Contents []string

	// Tags and Permissions are read only for a Pool that has or had some. Unread says why that failed.
	Tags        []providers.Tag
	Permissions []providers.Permission
	Spellings   map[string]Spelling
	Unread      *problem.Problem
	// AttributeNames names the keys in Attributes.
	AttributeNames map[providers.AttributeKey]string
}

// Wanted is the manifest's tags, attributes and permissions, as vCenter knows them.
type Wanted struct {
	Tags        []providers.Tag
	Attributes  []Attribute
	Permissions []providers.Permission
	// Problem is the first that could not be resolved. While a list is partial, nothing is taken off by it.
	Problem                        *problem.Problem
	TagsPartial, AttributesPartial bool
}

// Attribute is a custom attribute and its value.
type Attribute struct {
	providers.Attribute
	Value string
}

// NamedID is the id that the manifest, or Kubeform's state in it, gives.
func NamedID(spec *api.PoolSpec) providers.ID {
	if spec.Resource.ID == "" && spec.State != nil {
		return providers.ID(spec.State.ID)
	}
	return providers.ID(spec.Resource.ID)
}

// IntentPlace is where an intent puts its pool.
func IntentPlace(intent *api.Intent) Place {
	place := Place{Name: intent.Resource.PoolName()}
	if parent := intent.Resource.ParentResourcePoolID; parent != nil {
		place.ID = providers.ID(*parent)
	}
	return place
}
