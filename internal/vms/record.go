package vms

import (
	"cmp"
	"maps"
	"slices"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// Identity is whose a record is. A record with another is void: its ids may name other VMs, or VMs that this Pool may not know of.
type Identity struct {
	Owner, VCenterUUID, Account string
	// Cluster may be empty while the Pool has neither a pool nor a parent.
	Cluster providers.ID
}

// Owns says that a record exists, and is not void.
func (id Identity) Owns(record *api.VMRecord) bool {
	return record != nil && record.Owner == id.Owner && record.VCenterUUID == id.VCenterUUID && record.Account == id.Account &&
		(id.Cluster == "" || record.ClusterID == string(id.Cluster))
}

// Roster is a pool's members as this process last saw them, which the stored record may lag behind.
// Without it the stored record serves, and each member that has left waits anew.
type Roster struct {
	Identity
	Pool providers.ID
	// LeftAt has every member. The time is zero for one that is in the pool, and otherwise when it was first missed.
	LeftAt map[providers.ID]time.Time
}

// FirstLeft is since when the longest-missed member has been out of the pool. It is zero if all are in.
func (r Roster) FirstLeft() (first time.Time) {
	for _, at := range r.LeftAt {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Proof is a read of the pool, past every cache, that began At.
type Proof struct {
	providers.Members
	At time.Time
}

// Facts is what a Pool's record is brought up to date with.
type Facts struct {
	Identity
	Tree Tree
	// Pool is the pool that is owned or observed, and is empty while there is none.
	Pool providers.ID
	// MayRecord says that the Pool may know of the VMs in a pool.
	MayRecord func(providers.ID) bool
	Roster    Roster
	// Removed is the last that the watch showed of a pool that went.
	Removed providers.Pool
	// RemovedWasOwn says that the Pool was bound to that pool, though perhaps too briefly for the Roster to name it.
	RemovedWasOwn bool
	Proof         Proof
	Now           time.Time
	// ForgetAfter is how long a member must have been out before a Proof counts.
	ForgetAfter time.Duration
}

// Since gives the facts for a second Remember, after the one that gave this roster. That one has taken in the VMs of the
// removed pool, and to do so again would lose where each of them fell.
func (f Facts) Since(roster Roster) Facts {
	f.Roster, f.Removed, f.RemovedWasOwn = roster, providers.Pool{}, false
	return f
}

// Remember brings the members up to date, and has those of a pool that is gone join the displaced.
// It changes nothing that it is given. The caller keeps the Roster once the displaced are saved.
func Remember(stored *api.Record, f Facts) (*api.VMRecord, Roster) {
	record := &api.VMRecord{Owner: f.Owner, VCenterUUID: f.VCenterUUID, Account: f.Account, ClusterID: string(f.Cluster)}
	if f.Owns(stored.VMRecord) {
		record = stored.VMRecord.DeepCopy()
	}
	roster := f.latestRoster(record)
	record.ClusterID = cmp.Or(record.ClusterID, string(roster.Cluster))
	if _, exists := f.Tree.Pool(roster.Pool); !exists && roster.Pool != "" {
		f.displace(record, roster)
	} else if f.RemovedWasOwn && f.Owns(stored.VMRecord) && record.LostPoolID != string(f.Removed.ID) {
		// Without a record the planner counts these VMs. With one it leaves them to us.
		f.displace(record, Roster{Pool: f.Removed.ID})
	}
	if len(record.Displaced) > 0 && !Tracked(stored) {
		record.Unknown = stored.DisplacedVMs
	}

	// A pool that still exists, though it is no longer this Pool's, has displaced nothing.
	if roster.Pool != f.Pool {
		roster = Roster{}
	}
	pool, exists := f.Tree.Pool(f.Pool)
	if !exists || !f.MayRecord(pool.ID) {
		record.PoolID, record.Members = "", nil
		return record, Roster{}
	}
	roster = Roster{Identity: f.Identity, Pool: pool.ID, LeftAt: f.members(pool, roster.LeftAt)}
	record.PoolID, record.Path, record.Members = string(pool.ID), f.Tree.Path(pool.ID), nil
	for _, id := range slices.Sorted(maps.Keys(roster.LeftAt)) {
		record.Members = append(record.Members, string(id))
	}
	return record, roster
}

func (f Facts) latestRoster(record *api.VMRecord) Roster {
	own := f.Identity
	own.Cluster = cmp.Or(own.Cluster, f.Roster.Cluster)
	if f.Roster.Pool != "" && f.Roster.Identity == own {
		return f.Roster
	}
	roster := Roster{Pool: providers.ID(record.PoolID), LeftAt: map[providers.ID]time.Time{}}
	for _, id := range record.Members {
		roster.LeftAt[providers.ID(id)] = time.Time{}
	}
	return roster
}

// displace gives each VM a new entry, since where it fell at an earlier loss says nothing of this one.
func (f Facts) displace(record *api.VMRecord, lost Roster) {
	ids := slices.Collect(maps.Keys(lost.LeftAt))
	if f.Removed.ID == lost.Pool || f.RemovedWasOwn {
		ids = append(ids, f.Removed.VMs...)
	}
	entries := map[string]api.DisplacedVM{}
	for _, vm := range record.Displaced {
		entries[vm.ID] = vm
	}
	for _, id := range ids {
		entries[string(id)], record.LostPoolID = api.DisplacedVM{ID: string(id)}, string(lost.Pool)
	}
	record.Displaced = slices.SortedFunc(maps.Values(entries), func(a, b api.DisplacedVM) int { return cmp.Compare(a.ID, b.ID) })
}

// members keeps a VM that has left until it is sure that vCenter is not emptying the pool before removing it.
func (f Facts) members(pool providers.Pool, known map[providers.ID]time.Time) map[providers.ID]time.Time {
	members := map[providers.ID]time.Time{}
	for _, id := range pool.VMs {
		members[id] = time.Time{}
	}
	var missing []providers.ID
	for id, leftAt := range known {
		leftAt = cmp.Or(leftAt, f.Now)
		proven := f.Proof.DRS && !f.Proof.At.Before(leftAt.Add(f.ForgetAfter)) && !slices.Contains(f.Proof.VMs, id)
		if !holds(pool, id) && !proven {
			missing = append(missing, id)
		}
	}
	for _, id := range f.withoutRehoused(missing, pool.ID) {
		members[id] = cmp.Or(known[id], f.Now)
	}
	return members
}

// withoutRehoused takes out the VMs that are in a pool which is not above this one. VMs only ever fall upward, so
// someone put them there.
func (f Facts) withoutRehoused(missing []providers.ID, pool providers.ID) []providers.ID {
	if len(missing) == 0 {
		return nil
	}
	line := lineage(f.Tree, pool)
	for other := range subtree(f.Tree, rootOf(f.Tree, pool), "") {
		if slices.ContainsFunc(line, func(p providers.Pool) bool { return p.ID == other.ID }) {
			continue
		}
		if missing = slices.DeleteFunc(missing, func(id providers.ID) bool { return holds(other, id) }); len(missing) == 0 {
			break
		}
	}
	return missing
}

// Unlocated lists the displaced VMs that must be read: the tree does not show them where the record has them.
func Unlocated(record *api.VMRecord, f Facts) (ids []providers.ID) {
	own, _ := f.Tree.Pool(f.Pool)
	for _, vm := range record.Displaced {
		id := providers.ID(vm.ID)
		fellTo, _ := f.Tree.Pool(providers.ID(vm.FellTo))
		if !holds(own, id) && (vm.InstanceUUID == "" || !holds(fellTo, id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Locate notes where displaced VMs fell, and lets go of those that are back, gone or rehoused.
// Read is vCenter's answer about asked, and lacks those that are gone.
func Locate(record *api.VMRecord, f Facts, asked []providers.ID, read map[providers.ID]providers.VM) {
	own, _ := f.Tree.Pool(f.Pool)
	wasAsked := map[providers.ID]bool{}
	for _, id := range asked {
		wasAsked[id] = true
	}
	var still []api.DisplacedVM
	for _, entry := range record.Displaced {
		id := providers.ID(entry.ID)
		vm, exists := read[id]
		switch {
		case holds(own, id), wasAsked[id] && !exists:
		case !wasAsked[id], vm.Unreadable, f.locate(&entry, vm, record):
			still = append(still, entry)
		}
	}
	record.Displaced = still
}

// locate says whether a VM that was just read is still displaced.
func (f Facts) locate(entry *api.DisplacedVM, vm providers.VM, record *api.VMRecord) bool {
	entry.InstanceUUID = cmp.Or(entry.InstanceUUID, vm.InstanceUUID)
	if _, exists := f.Tree.Pool(providers.ID(entry.FellTo)); exists {
		return entry.FellTo == string(vm.Pool)
	}
	now, known := f.Tree.Pool(vm.Pool)
	if !known {
		// It may still name the pool that is gone.
		return vm.Special != providers.SpecialTemplate
	}
	if string(now.Cluster) != record.ClusterID || within(f.Tree, now.ID, f.Pool) {
		return false
	}
	fell := now.Parent == "" || PathAbove(f.Tree.Path(now.ID), record.Path)
	// Where the pool that it fell to is gone in its turn, it may have fallen further.
	if !fell && (entry.FellTo != "" || !f.MayRecord(now.ID)) {
		return false
	}
	entry.FellTo = string(now.ID)
	return true
}

// Tracked says that status.displacedVMs counts a list of ids. Otherwise it is a bare count, which the planner clears.
func Tracked(stored *api.Record) bool {
	return stored.VMRecord != nil && len(stored.VMRecord.Displaced) > 0
}

// Store puts a record in status, with the count that goes with it. An empty one is left out.
func Store(stored *api.Record, record *api.VMRecord) {
	if len(record.Displaced) > 0 {
		stored.DisplacedVMs = int32(len(record.Displaced)) //nolint:gosec // vCenter's maximums are far lower.
	} else {
		if Tracked(stored) {
			stored.DisplacedVMs = record.Unknown
		}
		record.LostPoolID, record.Unknown = "", 0
	}
	if stored.VMRecord = record; len(record.Members)+len(record.Displaced) == 0 {
		stored.VMRecord = nil
	}
}

// Lost lists the VMs of a record that are not in its pool: the displaced, and members that are about to be.
// vCenter tells of each pool's VMs by themselves, so one that has fallen may show above while its old pool still lists it.
func Lost(record *api.VMRecord, tree Tree) (ids []providers.ID) {
	line := lineage(tree, providers.ID(record.PoolID))
	for _, member := range record.Members {
		id := providers.ID(member)
		listsIt := func(pool providers.Pool) bool { return holds(pool, id) }
		if len(line) == 0 || !listsIt(line[0]) || slices.ContainsFunc(line[1:], listsIt) {
			ids = append(ids, id)
		}
	}
	for _, vm := range record.Displaced {
		ids = append(ids, providers.ID(vm.ID))
	}
	return ids
}
