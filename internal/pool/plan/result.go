package plan

import (
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Result is a decision. The caller takes the Locks, adopts the Record, carries out the
// Steps in order and plans again, until there are none.
type Result struct {
	Locks  []Lock
	Record api.Record
	Steps  []Step
	// Fallback is what can still be done if vCenter refuses a Move, or has no room for a Configure.
	Fallback *Step
	// Events are due once the Steps have succeeded.
	Events []Event

	// Refusal is why the Pool is not Ready when no step is left.
	Refusal *problem.Problem
	// Waits is what a deletion waits for while its pool is kept as written. Refusal then begins with it.
	Waits *problem.Problem
	// Recheck is when time alone will change the decision.
	Recheck time.Duration

	// Live is the pool that is owned or observed, and Observed is that in a manifest's words.
	Live     *Found
	Observed *api.PoolSpecResource
	// Gone says that no pool is recorded, so what status said of one is no longer true.
	Gone bool
	// Diffs is every difference between the manifest and Live, or the pool that a takeover would change.
	Diffs []Diff
	// Drift says that the manifest had been applied, so the Steps undo someone's edit.
	Drift bool
	// Paused, Unmarked and Displaced are the messages of those conditions, where they apply.
	Paused, Unmarked, Displaced string
}

// Lock keeps other Pools off a Place. The caller must have had it since before the inventory was read.
type Lock struct {
	Place
	// Shared lets other Pools have it too. It keeps a parent from being destroyed.
	Shared bool
}

// Action is the kind of a Step.
type Action string

// Actions on Kubernetes, and reads.
const (
	// AddFinalizer also takes off Kubeform's, and Release takes off both.
	AddFinalizer Action = "AddFinalizer"
	Release      Action = "Release"
	// Save writes the Record, under optimistic lock.
	Save Action = "Save"
	// ReadFresh reads the Pool and the Place past every cache.
	ReadFresh Action = "ReadFresh"
)

// Actions that write to vCenter.
const (
	Create  Action = "Create"
	Mark    Action = "Mark"
	Destroy Action = "Destroy"
	// Unmark is tried once, briefly, and may fail.
	Unmark           Action = "Unmark"
	Configure        Action = "Configure"
	Move             Action = "Move"
	SetAttribute     Action = "SetAttribute"
	DetachTag        Action = "DetachTag"
	AttachTag        Action = "AttachTag"
	RemovePermission Action = "RemovePermission"
	SetPermission    Action = "SetPermission"
)

// Step is one thing to do. Only the fields that its Action needs are set.
type Step struct {
	Action Action
	// ID is the pool to act on, and Parent the one to create or move it under.
	ID, Parent providers.ID
	Name       string
	Settings   providers.Settings
	Version    string
	Owner      string
	// Optional says that the Pool can work without this Mark.
	Optional   bool
	Attribute  Attribute
	Tag        providers.Tag
	Permission providers.Permission
	// Names are the folders to make.
	Names []string
	// Diffs are what the step puts right.
	Diffs []Diff
}

// Event is something to tell people.
type Event struct {
	Warning bool
	Reason  api.Reason
	Message string
}
